//! The keys of a line: each that asks something is heard or refused.

use crate::{Folder, least};

#[test]
fn goals_and_moves_are_heard() {
    let lines = r#"{"grid":"011","goals":[[0,2],[0,1]]}
{"grid":"011","goals":[0,1],"goal":null}
{"grid":"0#/#0","moves":"8-cutting"}
{"grid":"01/10","moves":4.0}
{"grid":"01/10"}"#;
    let ran = Folder::new().pipe(lines, "batch - --moves 8 --path");
    assert_eq!(ran.least(), "2 2 1 2 1");
    assert_eq!(ran.out.matches("\"path_end\":[0,1]").count(), 2);
    assert_eq!(least(r#"{"grid":"01/10","moves":8}"#, ""), "1");
    assert_eq!(least(r#"{"grid":"01/10","moves":8}"#, "--moves 4"), "2");
}

#[test]
fn a_key_that_would_go_unheard_is_the_lines_error() {
    let cases = [
        (r#""Wall":"01""#, "", "probably meant as `walls`"),
        (r#""haelth":1"#, "", "probably meant as `health`"),
        (r#""starts":[0,1]"#, "", "probably meant as `start`"),
        (r#""goal":[0,0],"goals":[[0,1]]"#, "", "expected only one of the two"),
        (r#""moves":6"#, "", "expected 4, 8 or"),
        (r#""fewest_steps":true"#, "", "--fewest-steps decides that for every line, and is not given"),
        (r#""objective":"OBJECTIVE_LEAST_DAMAGE""#, "--fewest-steps", "--fewest-steps decides"),
        (r#""damage":[[1,2]]"#, "--damage", "--damage decides"),
    ];
    for (keys, flags, error) in cases {
        let ran = Folder::new().pipe(format!("{{\"grid\":\"01\",{keys}}}"), &format!("batch - {flags}"));
        assert!(ran.status == 1 && ran.out.starts_with("{\"error\"") && ran.out.contains(error), "{ran:?}");
    }
    let agreeing = r#"{"grid":"01","damage":true,"objective":"fewest_steps","wall":null}"#;
    Folder::new().pipe(agreeing, "batch - --damage --fewest-steps").quiet();
}

#[test]
fn any_other_key_is_the_users_own_and_is_named_once() {
    let line = "{\"grid\":\"0\",\"min_health\":7,\"idx\":0,\"\\u001b\":0}\n";
    let ran = Folder::new().pipe(line.repeat(2000), "batch -");
    assert_eq!(ran.least(), vec!["1"; 2000].join(" "));
    let note = |key| format!("note: line 1: ignored the unknown key '{key}'\n");
    assert_eq!(ran.err, ["min_health", "idx", "\\u{1b}"].map(note).concat());
}

#[test]
fn a_file_of_walls_is_heard_too() {
    let folder = Folder::new();
    folder.write("walls", r#"{"grid":"001","goal":[0,1]}"#).write("both", r#"{"grid":"000","walls":"001"}"#);
    assert_eq!(folder.pipe("110", "solve - --walls walls --json").least(), "3");
    folder.pipe("110", "solve - --walls both").assert_fails(1, "found both a grid and walls");
    for flag in ["--invert", "--legend 0=0"] {
        folder.run(&format!("solve --walls walls {flag}")).assert_fails(2, "there are only walls");
    }
}
