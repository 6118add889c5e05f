//! The life of one call to `Solve` or `SolveBatch`: admission, deadline, cancellation and the closing status.

use std::convert::Infallible;
use std::future::pending;
use std::time::Duration;

use http::{HeaderMap, HeaderValue, header};
use tokio::sync::{SemaphorePermit, mpsc};
use tokio::time::{Instant, sleep_until};
use tonic::Code;
use tonic::body::Body;
use tonic::codegen::BoxFuture;

use super::crew::{Crew, lane_for};
use super::failure::Failure;
use super::inbox::Inbox;
use super::outbox::{self, Outbox, PIECE};
use super::pipeline::Pipeline;
use super::{Service, intake, job};

type Response = http::Response<Body>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Solve,
    SolveBatch,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Solve => "Solve",
            Self::SolveBatch => "SolveBatch",
        }
    }
}

/// Counts itself in the metrics when it is dropped.
struct Call {
    service: &'static Service,
    method: Method,
    began: Instant,
    deadline: Option<Instant>,
    code: Code,
    permit: Option<SemaphorePermit<'static>>,
}

pub fn begin(
    service: &'static Service,
    method: Method,
    is_let_in: bool,
    request: http::Request<Body>,
) -> BoxFuture<Response, Infallible> {
    // tonic runs a timer of its own, which ends a call with the wrong code. Ours starts first and so fires first.
    let began = Instant::now();
    let deadline = grpc_timeout(request.headers()).and_then(|timeout| began.checked_add(timeout));
    let mut call = Call { service, method, began, deadline, code: Code::Cancelled, permit: None };
    let mut response = match call.admit(is_let_in, request) {
        Ok(inbox) if method == Method::Solve => return Box::pin(async { Ok(call.solve(inbox).await) }),
        Ok(inbox) => call.solve_batch(inbox),
        Err(failure) => call.refuse(&failure),
    };
    response.headers_mut().insert("grpc-accept-encoding", HeaderValue::from_static("gzip"));
    Box::pin(async { Ok(response) })
}

impl Call {
    fn admit(&mut self, is_let_in: bool, request: http::Request<Body>) -> Result<Inbox, Failure> {
        let Service { config, calls, draining, .. } = self.service;
        if !is_let_in {
            return Err(Failure::Unauthenticated);
        }
        if draining.is_cancelled() {
            return Err(Failure::ShuttingDown);
        }
        self.permit = Some(calls.try_acquire().map_err(|_| Failure::TooManyCalls)?);
        let (head, body) = request.into_parts();
        Inbox::new(&head.headers, body, config.max_message_size, config.stall_timeout)
    }

    /// A status with no headers before it, which is the only kind that a client's retry policy acts on.
    fn refuse(mut self, failure: &Failure) -> Response {
        self.note_failure(failure);
        failure.status().into_http()
    }

    /// hyper drops this future if the client cancels or is lost.
    async fn solve(mut self, mut inbox: Inbox) -> Response {
        let crew = Crew::new(self.service, self.method);
        let answer = self.in_time(async {
            let request = intake::read_only_message(&crew, &mut inbox).await?;
            crew.run(lane_for(request.len()), move |overseer| job::solve(overseer, request)).await
        });
        let replies = match answer.await {
            Ok(replies) => replies,
            Err(failure) => return self.refuse(&failure),
        };
        let is_small = replies.bytes.len() <= PIECE;
        let (mut outbox, body) = outbox::open(self.service.config.stall_timeout);
        let delivery = async move {
            let outcome = self.in_time(outbox.send(replies)).await;
            self.finish(outbox, &outcome);
        };
        // One piece never has to wait, so it needs no task.
        if is_small {
            delivery.await;
        } else {
            tokio::spawn(delivery);
        }
        respond(body)
    }

    fn solve_batch(mut self, mut inbox: Inbox) -> Response {
        let (mut outbox, body) = outbox::open(self.service.config.stall_timeout);
        tokio::spawn(async move {
            let crew = Crew::new(self.service, self.method);
            let outcome = tokio::select! {
                () = outbox.abandoned() => Err(Failure::Cancelled),
                outcome = self.in_time(stream(&crew, &mut inbox, &mut outbox)) => outcome,
            };
            self.finish(outbox, &outcome);
            drop((crew, self));
            // A client that writes everything before it reads would otherwise never get as far as the status.
            if outcome.is_err_and(|failure| !matches!(failure, Failure::Cancelled | Failure::ShuttingDown)) {
                inbox.discard_rest().await;
            }
        });
        respond(body)
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let deadline = async {
            match self.deadline {
                Some(deadline) => sleep_until(deadline).await,
                None => pending().await,
            }
        };
        tokio::select! {
            biased;
            () = deadline => Err(Failure::DeadlineExceeded),
            () = self.service.aborting.cancelled() => Err(Failure::ShuttingDown),
            outcome = work => outcome,
        }
    }

    fn finish(&mut self, outbox: Outbox, outcome: &Result<(), Failure>) {
        match outcome {
            Ok(()) => self.code = Code::Ok,
            Err(failure) => self.note_failure(failure),
        }
        outbox.finish(outcome);
    }

    fn note_failure(&mut self, failure: &Failure) {
        self.code = failure.code();
        self.service.metrics.count_failure(failure);
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.service.metrics.count_call(self.method, self.code, self.began.elapsed());
    }
}

/// Reads, solves and sends at the same time.
async fn stream(crew: &Crew, inbox: &mut Inbox, outbox: &mut Outbox) -> Result<(), Failure> {
    // The reader bounds this queue by the bytes in it.
    let (input_sender, inputs) = mpsc::unbounded_channel();
    let (reply_sender, mut replies) = mpsc::channel(1);
    let read = async {
        intake::read_stream(crew, inbox, input_sender).await;
        pending().await
    };
    let solve = async {
        tokio::select! {
            biased;
            never = read => never,
            end = Pipeline::new(crew).run(inputs, reply_sender) => Ok(end),
        }
    };
    let send = async {
        while let Some(next) = replies.recv().await {
            outbox.send(next).await?;
        }
        Ok(())
    };
    // A failure to send ends the call at once. Any other waits its turn behind the results.
    tokio::try_join!(solve, send)?.0
}

fn respond(body: outbox::ReplyBody) -> Response {
    let mut response = Response::new(Body::new(body));
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
    response
}

fn grpc_timeout(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get("grpc-timeout")?.to_str().ok()?;
    let (count, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_hours(1),
        "M" => Duration::from_mins(1),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(count.parse().ok()?)
}
