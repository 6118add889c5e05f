//! No output is written over an input, or over another.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::{Folder, Ran};

#[test]
fn a_file_is_known_by_any_name() {
    let folder = Folder::new();
    let path = |name| folder.0.path().join(name);
    folder.write("grid.csv", "0,1").write("line", "{\"grid\":\"0\"}");
    fs::hard_link(path("grid.csv"), path("hard.csv")).unwrap();
    symlink("grid.csv", path("soft.csv")).and_then(|()| symlink("new.png", path("dangling.png"))).unwrap();
    let cases = [
        "solve grid.csv --field hard.csv",
        "solve --walls soft.csv --picture grid.csv",
        "solve grid.csv --picture new.png --field ./new.png",
        "solve grid.csv --picture new.png --field dangling.png",
        "batch line --grid grid.csv --output hard.csv --resume",
        "solve line --server localhost:1 --token-file grid.csv --field hard.csv",
    ];
    for arguments in cases {
        folder.run(arguments).assert_fails(2, "names a file that is also");
    }
    for (input, arguments) in [("grid.csv", "solve - --field grid.csv"), ("line", "batch - --output line --resume")] {
        let ran = folder.command(arguments).stdin(File::open(path(input)).unwrap()).output().unwrap();
        Ran::from(ran).assert_fails(2, "also an input");
    }
    let ran = folder.command("batch line").stdout(File::options().append(true).open(path("line")).unwrap()).output();
    Ran::from(ran.unwrap()).assert_fails(2, "standard output names a file that is also an input");
    assert!(
        folder.read("grid.csv") == b"0,1" && folder.read("line") == b"{\"grid\":\"0\"}" && !path("new.png").exists()
    );
}

#[test]
fn a_file_that_is_replaced_keeps_its_link_and_its_permissions() {
    let folder = Folder::new();
    let path = |name| folder.0.path().join(name);
    folder.write("old.csv", "a longer, earlier field");
    fs::set_permissions(path("old.csv"), Permissions::from_mode(0o640)).unwrap();
    symlink("old.csv", path("link.csv")).unwrap();
    folder.pipe("01", "solve - --field link.csv").quiet();
    assert_eq!(folder.read("old.csv"), b"2,2\n");
    assert_eq!(path("old.csv").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(folder.names(), ["link.csv", "old.csv"]);
}
