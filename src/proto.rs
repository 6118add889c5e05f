//! The code generated from `safewalk.proto`.
#![allow(clippy::all, clippy::pedantic)]

tonic::include_proto!("safewalk.v1");

pub const SERVICE_NAME: &str = "safewalk.v1.SafeWalkService";
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");
