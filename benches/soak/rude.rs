//! Clients that never retry a call that has begun, and that read late, cancel, stall or send garbage.

use std::error::Error;
use std::time::{Duration, Instant};

use fastrand::Rng;
use tokio::time::sleep;
use tonic::{Code, Status};

use crate::cases::Cases;
use crate::counts::{Count, Counts};
use crate::fleet::AUTHORIZATION;
use crate::polite::authorized;
use crate::support::shared::raw::{Connection, frame, gzip, gzip_frame, prefix};
use crate::support::shared::wire;

pub async fn unary(client: &mut wire::Client, cases: &Cases, counts: &Counts, rng: &mut Rng) {
    let case = cases.one(rng);
    let mut reply = client.solve(authorized(case.0.clone())).await;
    if reply.as_ref().is_err_and(never_began) {
        counts.add(Count::Resumed, 1);
        reply = client.solve(authorized(case.0.clone())).await;
    }
    match reply {
        Ok(response) => counts.judge(&[case], &[Ok(response.into_inner())], &Status::ok(""), Count::Lost),
        Err(status) => counts.judge(&[case], &[], &status, fate(&status, None)),
    }
}

/// Whether the call met its connection's GOAWAY. Other gRPC libraries send such a call again unasked; tonic does not.
fn never_began(status: &Status) -> bool {
    std::iter::successors(status.source(), |&error| error.source()).any(|error| {
        let is_unsent = error.downcast_ref().is_some_and(hyper::Error::is_canceled);
        let goaway = error.downcast_ref::<h2::Error>().filter(|error| error.is_go_away());
        is_unsent || goaway.is_some_and(|goaway| goaway.reason() == Some(h2::Reason::NO_ERROR))
    })
}

pub async fn stream(connection: &Connection, manner: u64, cases: &Cases, counts: &Counts, rng: &mut Rng) {
    let (batch, mut bytes) = (cases.batch(rng), Vec::new());
    for plain in batch.messages(0).iter().map(frame) {
        bytes.extend(if rng.u8(..16) == 0 { gzip_frame(&gzip(&plain[5..])) } else { plain });
    }
    let milliseconds = if manner == 3 { rng.u64(1..100) } else { 3_600_000 };
    let (deadline, timeout) = (Instant::now() + Duration::from_millis(milliseconds), format!("{milliseconds}m"));
    let mut call = connection
        .call("SolveBatch", &[("grpc-encoding", "gzip"), ("grpc-timeout", &timeout), ("authorization", AUTHORIZATION)])
        .await;
    let own_doing = match manner {
        // Reads late, and sometimes too late.
        1 => {
            call.send(bytes).close();
            sleep(Duration::from_millis(rng.u64(..5000))).await;
            Some(Code::ResourceExhausted)
        }
        2 => {
            call.send(bytes);
            sleep(Duration::from_millis(rng.u64(..100))).await;
            call.input.send_reset(h2::Reason::CANCEL);
            Some(Code::Cancelled)
        }
        3 => {
            call.send(bytes);
            sleep(Duration::from_millis(rng.u64(..100))).await;
            Some(Code::DeadlineExceeded)
        }
        // Stops in the middle of a message.
        4 => {
            bytes.pop();
            call.send(bytes);
            Some(Code::ResourceExhausted)
        }
        // Ends on a malformed message, which must not cost it any result before.
        5 => {
            let garbage = [vec![0, 0, 0, 0, 2, 0x0A, 9], prefix(false, 1 << 30), gzip_frame(&[7; 99]), vec![9; 5]];
            call.send(bytes).send(garbage[rng.usize(..garbage.len())].clone()).close();
            None
        }
        _ => {
            call.send(bytes).close();
            None
        }
    };
    let (results, mut end) = call.results().await;
    // A call that runs out of time in the middle of a reply can only be reset. Clients tell that by their own clock.
    if end.code() == Code::Cancelled && Instant::now() >= deadline {
        end = Status::deadline_exceeded("");
    }
    counts.judge(&batch.cases, &results, &end, fate(&end, own_doing));
}

/// What became of the problems without a result. `own_doing` is the status that their client's behaviour calls for.
fn fate(end: &Status, own_doing: Option<Code>) -> Count {
    match end.code() {
        Code::Unavailable if end.message().contains("retry") => Count::Refused,
        code if Some(code) == own_doing => Count::Abandoned,
        _ => Count::Lost,
    }
}
