//! The messages and the client, from `build.rs`.
#![allow(clippy::all, clippy::pedantic)]

tonic::include_proto!("safewalk.v1");
