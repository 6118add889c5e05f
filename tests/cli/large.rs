//! Files that are long or endless.

use std::io::Write;

use crate::{Folder, Ran};

/// Runs the binary on `start` and then `again` without end.
fn endless(start: &str, again: &str, arguments: &str) -> Ran {
    let folder = Folder::new();
    let mut process = folder.command(arguments).spawn().unwrap();
    let (mut input, block) = (process.stdin.take().unwrap(), again.repeat(10_000));
    input.write_all(start.as_bytes()).unwrap();
    while input.write_all(block.as_bytes()).is_ok() {}
    process.wait_with_output().unwrap().into()
}

#[test]
fn endless_input_is_refused() {
    let cases = [
        ("", "0,1\n", "solve -", "line 501: found more cells than the limit of 1000"),
        ("[", "[0.0, 1.0], ", "solve -", "more cells than the limit of 1000"),
        ("", "0,", "solve -", "line 1: found more text in one piece than the limit"),
        ("{\"grid\":\"", "01", "solve -", "more text in one piece"),
        ("", "S.\n", "solve - --legend .=0", "more text in one piece"),
        ("0\n", "\n", "solve -", "blank lines in a row"),
        ("ncols 1\nnrows 1\n", "0\n", "solve -", "more than the 1 rows"),
        ("", "\0", "solve -", "binary file"),
        ("", "\0", "batch -", "batch takes JSON Lines"),
        ("", "abc", "batch -", "line 1 is very long and no object"),
        ("", "abc\n", "batch -", "none of the first lines"),
    ];
    for (start, again, arguments, error) in cases {
        endless(start, again, &format!("{arguments} --max-cells 1000")).assert_fails(1, error);
    }
}

#[test]
fn a_line_past_the_limit_is_its_own_error() {
    let (folder, long) = (Folder::new(), format!("{{\"id\":1,\"grid\":\"{}\"}}\n", "0".repeat(33 << 20)));
    let ran = folder.write("in", long + "{\"grid\":\"0\"}").run("batch in --max-cells 1000");
    assert!(ran.out.contains("(raise --max-cells)\"}}\n{\"min_health\":1,"), "{ran:?}");
    folder.write("out", "{\"id\":1,\"error\":{\"line\":1,\"message\":\"as the first release put it\"}}\n");
    folder.run("batch in --max-cells 1000 --output out --resume").assert_fails(1, "1 of 2 problems are faulty");
}

#[test]
fn what_the_first_lines_of_a_long_table_show_must_hold_for_the_rest() {
    let solve = |file: String| Folder::new().pipe(file, "solve -");
    let labelled = |count| (0..count).flat_map(|row| [format!("{row}"), ",0,1\r\n".into()]).collect::<String>();
    assert!(solve(labelled(20_000)).out.contains("is 2."));
    solve(labelled(20_000) + "0,0,0").assert_fails(1, "line 20001: the first column stops counting");
    assert!(solve("20000 3\n".to_owned() + &"001\n".repeat(20_000)).out.contains("is 2."));
    solve("20001 3\n".to_owned() + &"001\n".repeat(20_000)).assert_fails(1, "found 20000 rows");
    solve("0,1,\n".repeat(20_000) + "0,1,1").assert_fails(1, "line 20001: found 3 cells");
    assert!(solve("01/".repeat(2 << 20) + "01").quiet().contains("is 2."));
}
