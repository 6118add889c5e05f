//! The two RPCs.
//!
//! Their messages are still bytes here, since decoding and encoding are the workers' job.

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::task::AbortOnDropHandle;
use tonic::{Request, Response, Status, Streaming};

use super::codec::{Message, Reply};
use super::error::Error;
use super::layers::record::ProblemCount;
use super::state::State;
use super::{batch, job};
use safe_walk_service_server::SafeWalkService;
pub use safe_walk_service_server::SafeWalkServiceServer;

include!(concat!(env!("OUT_DIR"), "/server/safewalk.v1.rs"));

pub struct Service(pub &'static State);

#[tonic::async_trait]
impl SafeWalkService for Service {
    async fn solve(&self, request: Request<Message>) -> Result<Response<Reply>, Status> {
        let Self(state) = *self;
        let problems = problem_count(&request);
        let reply = job::run(state, request.into_inner(), job::solve).await;
        problems.add(reply.as_ref().err().is_none_or(Error::is_about_one_request).into());
        reply.map(Response::new).map_err(|error| state.fail(&error))
    }

    type SolveBatchStream = BoxStream<'static, Result<Reply, Status>>;

    async fn solve_batch(
        &self,
        request: Request<Streaming<Message>>,
    ) -> Result<Response<Self::SolveBatchStream>, Status> {
        let Self(state) = *self;
        let ((sender, replies), problems) = (mpsc::channel(1), problem_count(&request));
        // In a task of its own, the batch goes on while its client is not reading.
        let batch = AbortOnDropHandle::new(tokio::spawn(batch::run(state, request.into_inner(), sender, problems)));
        // The status is the task's, so a stream whose task died cannot end OK.
        let end = async move { batch.await.unwrap_or_else(|_| Err(state.fail(&Error::Bug))).map(|()| None) };
        let end = stream::once(end).try_filter_map(|nothing| async { Ok(nothing) });
        Ok(Response::new(ReceiverStream::new(replies).map(Ok).chain(end).boxed()))
    }
}

fn problem_count<T>(request: &Request<T>) -> ProblemCount {
    request.extensions().get().cloned().unwrap_or_default()
}
