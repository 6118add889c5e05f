//! Memory and disk that run out.

use std::process::Command;

use crate::files::{npy, raw_png, zlib};
use crate::support::server::BINARY;
use crate::{Folder, Ran};

/// Runs the binary after a shell's `ulimit` with `limit`.
fn limited(folder: &Folder, limit: &str, arguments: &str) -> Ran {
    let script = format!("trap '' XFSZ; ulimit {limit}; exec \"$0\" {arguments}");
    Command::new("sh").current_dir(folder.0.path()).args(["-c", &script, BINARY]).output().unwrap().into()
}

#[test]
fn a_picture_takes_no_memory_for_what_it_only_declares() {
    let folder = Folder::new();
    let profile = [&b"bomb\0\0"[..], &zlib(&vec![0; 300 << 20])].concat();
    folder.write("profile", raw_png([1, 1], [8, 0, 0, 0, 0], &[(b"iCCP", &profile)], &[0, 0]));
    assert!(limited(&folder, "-v 250000", "solve profile").quiet().contains("is 2."));
    for interlace in [0, 1] {
        folder.write("wide", raw_png([16384; 2], [16, 6, 0, 0, interlace], &[], &[0; 9]));
        limited(&folder, "-v 2097152", "solve wide").assert_fails(1, "cut short");
    }
    folder.write("pnm", "P6 16384 16384 65535\n");
    limited(&folder, "-v 250000", "solve pnm").assert_fails(1, "more memory than there is");
}

#[test]
fn a_grid_that_outgrows_the_memory_is_an_error() {
    let (folder, row) = (Folder::new(), "27".repeat(2500));
    let files = [
        ("text", format!("{row}\n").repeat(5000).into_bytes(), "--damage"),
        ("line", "2,7,".repeat(5 << 20).into_bytes(), "--damage"),
        ("json", format!("{{\"grid\":\"{}{row}\"}}", format!("{row}/").repeat(4000)).into_bytes(), "--damage"),
        ("drawing", "~.".repeat(10 << 20).into_bytes(), "--legend ~=2,.=0"),
        ("npy", npy(&[5000, 5000], "|u1", true, &vec![7; 25_000_000]), "--damage"),
        ("pgm", [&b"P5 5000 5000 255\n"[..], &vec![7; 25_000_000]].concat(), "--damage"),
    ];
    // The binary itself takes the least limit at which it answers.
    let base = (20..400)
        .step_by(4)
        .find(|limit| limited(folder.write("one", "0"), &format!("-v {limit}000"), "solve one").status == 0);
    for (name, file, flags) in files {
        folder.write(name, file);
        for more in [4, 24, 48] {
            let ran = limited(
                &folder,
                &format!("-v {}000", base.unwrap() + more),
                &format!("solve {name} {flags} --goal 0,0"),
            );
            assert!((ran.status == 0 && more > 4) || ran.err.contains("more memory than there is"), "{name}: {ran:?}");
        }
    }
}

#[test]
fn a_search_that_outgrows_the_memory_is_an_error() {
    let folder = Folder::new();
    folder.write("grid", [&b"P4 4096 4096\n"[..], &vec![0xFF; 4096 * 512]].concat());
    assert!(limited(&folder, "-v 120000", "solve grid").quiet().contains("is 8192."));
    for question in ["--field out.npy", "--fewest-steps"] {
        limited(&folder, "-v 120000", &format!("solve grid {question}")).assert_fails(1, "more memory than there is");
    }
}

#[test]
fn a_write_that_fails_is_an_error_and_leaves_the_earlier_file() {
    let folder = Folder::new();
    folder.write("grid", "0110100110010110\n".repeat(99)).write("lines", "{}");
    folder.run("solve grid --picture /dev/full").assert_fails(1, "--picture /dev/full: No space left");
    for (flag, name) in [("picture", "out"), ("field", "out.png"), ("field", "out.csv"), ("field", "out.npy")] {
        limited(&folder, "-f 1", &format!("solve grid --{flag} {name}")).assert_fails(1, "File too large");
        assert_eq!(folder.names(), ["grid", "lines"]);
        limited(folder.write(name, "earlier"), "-f 1", &format!("solve grid --{flag} {name}"))
            .assert_fails(1, "too large");
        assert_eq!(folder.read(name), b"earlier");
        std::fs::remove_file(folder.0.path().join(name)).unwrap();
    }
    limited(&folder, "-f 0", "batch lines --grid grid --output out").assert_fails(1, "--output out: File too large");
    for arguments in ["solve grid", "batch lines --grid grid"] {
        limited(&folder, "-f 1", &format!("{arguments} > /dev/full")).assert_fails(1, "No space left");
    }
}
