//! A gRPC client on bare HTTP/2, which can misbehave as no stock client would.

use std::io::Write;
use std::sync::Arc;

use bytes::{Buf, Bytes, BytesMut};
use futures_util::FutureExt;
use h2::client::{ResponseFuture, SendRequest};
use prost::Message;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::task::JoinHandle;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::{CertificateDer, pem::PemObject};
use tokio_rustls::rustls::{ClientConfig, RootCertStore};
use tonic::Status;
use tonic_reflection::pb::v1::ServerReflectionRequest;
use tonic_reflection::pb::v1::server_reflection_request::MessageRequest;

use super::server::Server;
use super::wire::{Outcome, SolveBatchResponse, outcomes};

pub struct Connection(SendRequest<Bytes>);

pub struct Call {
    pub input: h2::SendStream<Bytes>,
    response: ResponseFuture,
}

pub fn prefix(is_compressed: bool, length: usize) -> Vec<u8> {
    [&[u8::from(is_compressed)][..], &(length as u32).to_be_bytes()].concat()
}

pub fn frame(message: &impl Message) -> Vec<u8> {
    [prefix(false, message.encoded_len()), message.encode_to_vec()].concat()
}

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

pub fn gzip_frame(compressed: &[u8]) -> Vec<u8> {
    [&prefix(true, compressed.len()), compressed].concat()
}

async fn socket(address: &str) -> TcpStream {
    let socket = TcpStream::connect(address).await.unwrap();
    socket.set_nodelay(true).unwrap();
    socket
}

impl Connection {
    pub async fn open(server: &Server) -> Self {
        Self::with_window(&server.address, 65_535).await
    }

    /// The server may send each stream `window` bytes before they are read.
    pub async fn with_window(address: &str, window: u32) -> Self {
        Self::over(socket(address).await, window).await
    }

    pub async fn with_tls(address: &str, authority: &[u8]) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(authority).unwrap()).unwrap();
        let config = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
        let config = Arc::new(config.with_no_client_auth());
        let connecting = TlsConnector::from(config).connect("localhost".try_into().unwrap(), socket(address).await);
        Self::over(connecting.await.unwrap(), 65_535).await
    }

    async fn over(socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, window: u32) -> Self {
        let mut settings = h2::client::Builder::new();
        settings.initial_window_size(window).initial_connection_window_size(1 << 30);
        let (sender, driver) = settings.handshake(socket).await.unwrap();
        tokio::spawn(driver);
        Self(sender)
    }

    /// Waits until the server takes no new calls here, and gives its reason.
    pub async fn goaway(&self) -> Option<h2::Reason> {
        let mut error = None;
        super::server::until(|| {
            error = self.0.clone().ready().now_or_never().and_then(Result::err);
            error.is_some()
        })
        .await;
        error?.reason()
    }

    pub async fn call(&self, method: &str, headers: &[(&str, &str)]) -> Call {
        self.call_path(&format!("safewalk.v1.SafeWalkService/{method}"), headers).await
    }

    /// A reflection stream that has asked for the schema `count` times.
    pub async fn reflect(&self, count: usize) -> Call {
        let message_request = Some(MessageRequest::FileContainingSymbol("safewalk.v1.SafeWalkService".into()));
        let mut call = self.call_path("grpc.reflection.v1.ServerReflection/ServerReflectionInfo", &[]).await;
        call.send(frame(&ServerReflectionRequest { host: String::new(), message_request }).repeat(count));
        call
    }

    async fn call_path(&self, path: &str, headers: &[(&str, &str)]) -> Call {
        let request = http::Request::post(format!("http://test/{path}"));
        let usual = [("content-type", "application/grpc"), ("te", "trailers")];
        let request = usual.iter().chain(headers).fold(request, |request, (name, value)| request.header(*name, *value));
        let mut sender = self.0.clone().ready().await.unwrap();
        let (response, input) = sender.send_request(request.body(()).unwrap(), false).unwrap();
        Call { input, response }
    }
}

impl Call {
    /// Queues `bytes` as one frame. The server may already have ended the call, which `end` then shows.
    pub fn send(&mut self, bytes: impl Into<Bytes>) -> &mut Self {
        drop(self.input.send_data(bytes.into(), false));
        self
    }

    pub fn close(&mut self) {
        drop(self.input.send_data(Bytes::new(), true));
    }

    /// Waits until all that was queued has been sent.
    pub async fn flush(&mut self) {
        self.input.reserve_capacity(1);
        while self.input.capacity() == 0 {
            std::future::poll_fn(|context| self.input.poll_capacity(context)).await.unwrap().unwrap();
        }
    }

    /// Discards the replies as they come, and counts their bytes.
    pub fn read_in_background(self) -> (h2::SendStream<Bytes>, JoinHandle<Result<usize, h2::Error>>) {
        let read = async move {
            let (mut body, mut bytes) = (self.response.await?.into_body(), 0);
            while let Some(data) = body.data().await.transpose()? {
                bytes += data.len();
                body.flow_control().release_capacity(data.len())?;
            }
            Ok(bytes)
        };
        (self.input, tokio::spawn(read))
    }

    /// Reads all whole messages, and the status after them.
    pub async fn end(self) -> (Vec<Bytes>, Status) {
        let mut received = BytesMut::new();
        let status = async {
            let (head, mut body) = self.response.await?.into_parts();
            if let Some(status) = Status::from_header_map(&head.headers) {
                return Ok(status);
            }
            while let Some(data) = body.data().await.transpose()? {
                drop(body.flow_control().release_capacity(data.len()));
                received.extend_from_slice(&data);
            }
            Ok::<_, h2::Error>(Status::from_header_map(&body.trailers().await?.unwrap()).unwrap())
        };
        let status = status.await.unwrap_or_else(Status::from);
        let mut messages = Vec::new();
        while let Some(length) = received.get(1..5).map(|mut length| length.get_u32() as usize)
            && received.len() >= 5 + length
        {
            messages.push(received.split_to(5 + length).freeze().slice(5..));
        }
        (messages, status)
    }

    pub async fn results(self) -> (Vec<Outcome>, Status) {
        let (messages, status) = self.end().await;
        (messages.into_iter().flat_map(|reply| outcomes(SolveBatchResponse::decode(reply).unwrap())).collect(), status)
    }
}
