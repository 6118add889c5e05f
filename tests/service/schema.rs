//! The routes and the decoder are written by hand, so this holds them to the `.proto`.

use prost::Message;
use prost::encoding::{WireType, encode_key};
use prost_types::field_descriptor_proto::Type;
use prost_types::{FileDescriptorProto, FileDescriptorSet};
use tonic::Code;

use crate::assert_status;
use crate::support::raw::{Connection, frame, prefix};
use crate::support::server::Server;
use crate::support::wire::*;

const UNKNOWN: &str = "the server may be older than the client";

fn schema() -> FileDescriptorProto {
    FileDescriptorSet::decode(&tonic::include_file_descriptor_set!("descriptors")[..]).unwrap().file.remove(0)
}

/// A field that is 0 or empty, inside the fields that are numbered `path`.
fn nested(path: &[u8], number: i32, kind: Type) -> Vec<u8> {
    let (wire_type, length) = match kind {
        Type::Message | Type::Bytes | Type::String => (WireType::LengthDelimited, 1),
        Type::Float => (WireType::ThirtyTwoBit, 4),
        Type::Double => (WireType::SixtyFourBit, 8),
        _ => (WireType::Varint, 1),
    };
    let mut field = Vec::new();
    encode_key(number as u32, wire_type, &mut field);
    field.extend(vec![0; length]);
    let message = path.iter().rfold(field, |inner, &number| {
        let mut key = Vec::new();
        encode_key(number.into(), WireType::LengthDelimited, &mut key);
        [key, vec![inner.len() as u8], inner].concat()
    });
    // Edits are read only if there is a grid for them.
    let grid = if path.first() == Some(&3) { sharing(text("0"), []).encode_to_vec() } else { Vec::new() };
    [prefix(false, grid.len() + message.len()), grid, message].concat()
}

#[tokio::test]
async fn every_method_is_served_and_counted_from_the_start() {
    let server = Server::start(&[]);
    let connection = Connection::open(&server).await;
    for method in &schema().service[0].method {
        assert_eq!(server.metric(&format!("calls_total{{code=\"OK\",method=\"{}\"", method.name())), 0);
        let mut call = connection.call(method.name(), &[]).await;
        call.send(if method.client_streaming() { frame(&message([numbered(1)])) } else { frame(&numbered(1)) }).close();
        let (replies, end) = call.end().await;
        assert_eq!((replies.len(), end.code()), (1, Code::Ok));
    }
    assert_status(&connection.call("Other", &[]).await.end().await.1, Code::Unimplemented, "no such method");
}

#[tokio::test]
async fn every_field_is_known_and_any_other_is_refused() {
    let (server, schema) = (Server::start(&[]), schema());
    let connection = Connection::open(&server).await;
    // Each message, where it lies in a `SolveBatchRequest`, and whether it is part of one request.
    let places: [(&str, &[u8], bool); 9] = [
        ("SolveBatchRequest", &[], false),
        ("Grid", &[2], false),
        ("Edit", &[3], false),
        ("Position", &[3, 1], false),
        ("SolveRequest", &[1], true),
        ("Grid", &[1, 1], true),
        ("Position", &[1, 3], true),
        ("Position", &[1, 7], true),
        ("CellSize", &[1, 17], true),
    ];
    for (name, path, is_in_request) in places {
        let known = &schema.message_type.iter().find(|message| message.name() == name).unwrap().field;
        for (number, kind) in known.iter().map(|field| (field.number(), field.r#type())).chain([(99, Type::Bool)]) {
            let mut call = connection.call("SolveBatch", &[]).await;
            call.send(nested(path, number, kind)).close();
            let (results, end) = call.results().await;
            let errors = results.into_iter().filter_map(Result::err).map(|error| (error.code.into(), error.message));
            let (code, message) = errors.chain([(end.code(), end.message().into())]).next().unwrap();
            assert!(
                code != Code::Internal && message.contains(UNKNOWN) == (number == 99),
                "{name} {number}: {message}"
            );
            assert!(number != 99 || (code == Code::InvalidArgument && (end.code() == Code::Ok) == is_in_request));
        }
    }
    let mut call = connection.call("Solve", &[]).await;
    call.send(nested(&[], 99, Type::Bool)).close();
    assert_status(&call.end().await.1, Code::InvalidArgument, UNKNOWN);
}
