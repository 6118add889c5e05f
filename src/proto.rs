//! The wire: the code generated from `safewalk.proto`, and what the server and our client both need around it.

pub mod ask;
pub mod convert;
pub mod decode;
pub mod fields;
mod generated;

pub use generated::*;

pub const SERVICE_NAME: &str = "safewalk.v1.SafeWalkService";
/// The response header that gives the version of the API. From 3 on, a server refuses a field that it does not know.
pub const API_HEADER: (&str, &str) = ("safewalk-api", "3");
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");
/// It is large because `h2` closes a connection once unread tiny frames cost half of it. The streams' windows bound
/// memory.
pub const CONNECTION_WINDOW: u32 = 1 << 30;
