//! A client that resumes a broken batch as the docs say.

use std::time::Duration;

use fastrand::Rng;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};
use tonic::{Code, Request};

use crate::cases::Cases;
use crate::counts::{Count, Counts};
use crate::fleet::AUTHORIZATION;
use crate::support::shared::wire;

/// In a row, without a result.
const MAX_TRIES: u32 = 8;

/// With an `authority`, over TLS.
pub fn client(address: &str, authority: Option<&[u8]>) -> wire::Client {
    let url = format!("{}://{address}", if authority.is_some() { "https" } else { "http" });
    let mut endpoint = Endpoint::from_shared(url).unwrap().initial_connection_window_size(1 << 30);
    if let Some(authority) = authority {
        endpoint =
            endpoint.tls_config(ClientTlsConfig::new().ca_certificate(Certificate::from_pem(authority))).unwrap();
    }
    wire::Client::new(endpoint.connect_lazy()).max_decoding_message_size(usize::MAX)
}

pub fn authorized<T>(message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.metadata_mut().insert("authorization", AUTHORIZATION.parse().unwrap());
    request
}

pub async fn batch(client: &mut wire::Client, cases: &Cases, counts: &Counts, rng: &mut Rng) {
    let (batch, mut results, mut tries) = (cases.batch(rng), Vec::new(), 0);
    loop {
        let (more, end) = match client.solve_batch(authorized(tokio_stream::iter(batch.messages(results.len())))).await
        {
            Ok(replies) => wire::read_to_end(replies.into_inner()).await,
            Err(status) => (Vec::new(), status),
        };
        tries = if more.is_empty() { tries + 1 } else { 0 };
        results.extend(more);
        let is_worth_a_try = matches!(end.code(), Code::Unavailable | Code::Cancelled | Code::Internal | Code::Unknown);
        if results.len() >= batch.cases.len() || !is_worth_a_try || tries == MAX_TRIES {
            return counts.judge(&batch.cases, &results, &end, Count::Lost);
        }
        counts.add(Count::Resumed, 1);
        tokio::time::sleep(Duration::from_millis(25 << tries)).await;
    }
}
