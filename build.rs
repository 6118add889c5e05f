//! Generates the messages, the client, the server and the descriptors for reflection. It needs no protoc.

#[cfg(feature = "cli")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let mut compiler = protox::Compiler::new(["proto"])?;
    compiler.include_source_info(true).open_file("safewalk/v1/safewalk.proto")?;
    let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    std::fs::write(out.join("descriptors.bin"), compiler.encode_file_descriptor_set())?;
    tonic_prost_build::configure().build_server(false).bytes(".").compile_fds(compiler.file_descriptor_set())?;

    // The server's messages stay bytes, so that the workers can decode and encode them.
    std::fs::create_dir_all(out.join("server"))?;
    tonic_prost_build::configure()
        .build_client(false)
        .out_dir(out.join("server"))
        .codec_path("crate::server::codec::HandoffCodec")
        .extern_path(".safewalk.v1", "crate::proto")
        .extern_path(".safewalk.v1.SolveRequest", "crate::server::codec::Message")
        .extern_path(".safewalk.v1.SolveBatchRequest", "crate::server::codec::Message")
        .extern_path(".safewalk.v1.SolveResponse", "crate::server::codec::Reply")
        .extern_path(".safewalk.v1.SolveBatchResponse", "crate::server::codec::Reply")
        .server_mod_attribute(".", "#[allow(clippy::all, clippy::pedantic)]")
        .compile_fds(compiler.file_descriptor_set())?;
    Ok(())
}

#[cfg(not(feature = "cli"))]
fn main() {}
