//! What `batch` reads and writes.

use std::io::{BufRead, BufReader, Write};

use fastrand::Rng;

use crate::files::{json, mixed_lines, npy, utf16};
use crate::support::map::{UNSAFE, WALL};
use crate::support::patterns;
use crate::{Folder, Ran};

#[test]
fn each_line_gets_one_line_and_a_bad_one_its_own_error() {
    let input = r#"{"id":"a","grid":[[0,1,0,0,0],[0,1,0,1,0],[0,0,0,1,0]],"health":1}
{"id":7,"grid":"0#0"}
[1,2]

{"ID": {"n": 1.50}, "Grid": ["01","11"], "WALLS": [[0,true],[0.0,0]], "Start": [1,1], "goal": [0,0], "health": null}
{"id":null,"grid":[[0,2]]}
{"grid":[[0]],"health":1,"Health":2}
{"grid":[[0]],"health":"1"}
{"grid":[[0]],"goal":[0,1]}
{"health":1}
{"grid":[[0]"#;
    let expected = r#"{"id":"a","survivable":true,"min_health":1,"no_route":false,"path":"DDRRUURRDD"}
{"id":7,"min_health":null,"no_route":true,"path":null}
{"error":{"line":3,"message":"expected a JSON object of up to 10000 keys, such as {\"grid\":[[0,1]]}"}}
{"id":{"n": 1.50},"min_health":3,"no_route":false,"path":"LU"}
{"id":null,"error":{"line":6,"message":"grid: found 2 at row 0, column 1, expected 0 or 1 (with --threshold N, N or more is 1; --damage reads costs; --legend says what each value means)"}}
{"error":{"line":7,"message":"health: the key is given twice"}}
{"error":{"line":8,"message":"health: found '\"1\"', expected a whole number, 0 or more"}}
{"error":{"line":9,"message":"goal: found row 0, column 1, expected a row below 1 and a column below 1 (positions count from 0)"}}
{"error":{"line":10,"message":"found no key `grid`, and there is no --grid or --walls"}}
{"error":{"line":11,"message":"not JSON: EOF while parsing a list at character 12"}}
"#;
    let windows = format!("\u{feff}{}", input.replace('\n', "\r\n"));
    for form in [input.into(), utf16(&windows, u16::to_le_bytes), windows.into_bytes()] {
        let ran = Folder::new().pipe(form, "batch - --path");
        assert_eq!(ran.out, expected);
        ran.assert_fails(1, "7 of 10 problems are faulty");
    }
    let ran = Folder::new().pipe(b"{\"id\":\"\xFF\"}\n{\"grid\":\"0\"}", "batch -");
    assert!(ran.out.starts_with("{\"error\":{\"line\":1") && ran.out.ends_with("\"no_route\":false}\n"));
}

#[test]
fn an_array_ends_where_json_says_that_it_does() {
    let good = [
        r#"{ "grid" : [[0],[1]] , "walls":[[0],[0]],"id":[[2]] }"#,
        r#"{"grid":[[0],"1"],"id":[[2]]}"#,
        r#"{"grid":[[0],["1"]],"id":[[2]]}"#,
    ];
    for line in good {
        assert_eq!(Folder::new().pipe(line, "batch -").quiet(), "{\"id\":[[2]],\"min_health\":2,\"no_route\":false}\n");
    }
    for line in [r#"{"grid":[[0]],[[1]]}"#, r#"{"grid":[[0]]}{[[1]]}"#, r#"{"grid":[[0]],}"#, r#"{"grid":[[0]]} 1"#] {
        Folder::new().pipe(line, "batch -").assert_fails(1, "1 of 1 problems are faulty");
    }
}

#[test]
fn flags_are_defaults_that_a_line_overrides() {
    let folder = Folder::new();
    folder.write("grid", "000\n111").write("walls", "010\n000");
    let input = "{}\n{\"health\":9}\n{\"goal\":[0,0]}\n{\"walls\":\"000/000\"}\n{\"grid\":\"000/010\"}";
    let out = folder.pipe(input, "batch - --grid grid --walls walls --goal 0,2 --health 2").quiet();
    let answers = [(false, 4), (true, 4), (true, 1), (true, 1), (true, 2)];
    let line =
        |(survivable, least)| format!("{{\"survivable\":{survivable},\"min_health\":{least},\"no_route\":false}}\n");
    assert_eq!(out, answers.map(line).concat());
}

#[test]
fn a_stack_in_either_order_gives_what_its_lines_would() {
    let rng = &mut Rng::with_seed(1);
    let maps: Vec<_> = (0..700).map(|_| patterns::random(rng, 4, 9, 0.5, 0.2)).collect();
    let layer =
        |map: &crate::support::map::Map, kind| crate::support::map::Map { cells: map.layer(kind), ..map.clone() };
    let line = |(id, map)| {
        format!("{{\"id\":{id},\"grid\":{},\"walls\":{}}}\n", json(&layer(map, UNSAFE)), json(&layer(map, WALL)))
    };
    let folder = Folder::new();
    let expected = folder.pipe(maps.iter().enumerate().map(line).collect::<String>(), "batch - --path").quiet();
    for (map, line) in maps.iter().zip(expected.lines()) {
        let answer: serde_json::Value = serde_json::from_str(line).unwrap();
        assert!(map.confirms(
            (0, 0),
            map.last(),
            answer["min_health"].as_u64().map(|least| least as u32),
            answer["path"].as_str()
        ));
    }
    let [hazards, walls] = [UNSAFE, WALL].map(|kind| maps.iter().flat_map(|map| map.layer(kind)).collect::<Vec<_>>());
    for is_column_major in [false, true] {
        folder.write("walls", npy(&[700, 4, 9], "|b1", !is_column_major, &walls));
        folder.write("grids", npy(&[700, 4, 9], "<f8", is_column_major, &hazards));
        assert_eq!(folder.run("batch grids --walls walls --path").quiet(), expected);
        assert_eq!(folder.pipe(folder.read("grids"), "batch - --walls walls --path").quiet(), expected);
    }
    folder.write("walls", npy(&[699, 4, 9], "|b1", false, &walls));
    folder.run("batch grids --walls walls").assert_fails(1, "the stacks differ in shape");
    folder.write("grids", npy(&[701, 4, 9], "|b1", false, &hazards)).run("batch grids").assert_fails(1, "cut short");
}

#[test]
fn a_json_array_of_objects_gives_what_its_lines_would() {
    let lines = [r#"{"id":{"n":[1,"a b"]},"grid":[[0,1]]}"#, r#"{"grid":"x"}"#, r#"{"goal":[0,1]}"#];
    let pretty = format!("\u{feff}[\r\n  {}\r\n]\r\n", lines.join(",\r\n  ").replace("[1,", "[\r\n    1,\r\n    "));
    let folder = Folder::new();
    let expected = folder.write("walls", "00").pipe(lines.join("\n"), "batch - --walls walls --path");
    for array in [format!("[{}]", lines.join(",")), pretty] {
        assert_eq!(folder.pipe(array, "batch - --walls walls --path"), expected);
    }
    assert_eq!(folder.pipe("[]", "batch -").quiet(), "");
}

#[test]
fn a_json_array_of_grids_is_a_stack() {
    let folder = Folder::new();
    folder.write("walls", npy(&[2, 1, 2], "|b1", false, &[0, 0, 0, 1]));
    let expected = "{\"id\":0,\"min_health\":2,\"no_route\":false}\n{\"id\":1,\"min_health\":null,\"no_route\":true}\n";
    let pretty = "\u{feff}[\r\n [\r\n  [0,\r\n   1]\r\n ],\r\n [\"00\"]\r\n]\r\n";
    for stack in [b"[[[0,1]],[[0,0]]]".into(), utf16(pretty, u16::to_be_bytes), pretty.into()] {
        assert_eq!(folder.write("grids", &stack).run("batch grids --walls walls").quiet(), expected);
        assert_eq!(folder.pipe(stack, "batch - --walls walls").quiet(), expected);
    }
    let ran = folder.pipe("[[[0],[0,1]],[[1]]]", "batch -");
    assert!(ran.out.starts_with("{\"id\":0,\"error\":{\"line\":1,") && ran.out.contains("{\"id\":1,\"min_health\":2"));
}

#[test]
fn a_file_of_another_kind_gets_one_error_and_no_output() {
    let tar = [&b"levels.jsonl"[..], &[0; 245], b"ustar\x0000", &[0; 247], b"{}\n{\"grid\":\"0\"}\n"].concat();
    let cases = [
        (b"\x1f\x8b\x08\0\n\n\x03".into(), "compressed with gzip; unpack it, or pipe it in: gzip -dc FILE |"),
        (tar, "a tar archive"),
        (vec![0; 5000], "a binary file"),
        (b"0,1\n1,0\n".into(), "none of the first lines is a JSON object (line 1: "),
        (("{'grid': '0'}\n".repeat(100) + "{\"grid\":\"0\"}").into(), "key must be a string"),
        (b"{\n \"grid\": [[0]]\n}".into(), "`safewalk solve` takes one grid"),
        (b"[\n{\"grid\":\"0\"},\n{\"grid\":\"0\"}\n".into(), "item 2: the text ends before the closing ]"),
        (utf16("{\"grid\":\"0\"}\n", u16::to_le_bytes), "UTF-16 without a byte order mark"),
        (b"[[[0]],[[1]".into(), "item 1: the text ends before the closing ]"),
        (b"[[[0]]]\n[[[1]]]".into(), "found more after the array"),
    ];
    for (file, error) in cases {
        let folder = Folder::new();
        for ran in [folder.write("in", &file).run("batch in --output out"), folder.pipe(&file, "batch - --output out")]
        {
            ran.assert_fails(1, error);
            assert!(ran.err.lines().count() == 1 && !folder.0.path().join("out").exists(), "{ran:?}");
        }
    }
}

#[test]
fn bad_first_lines_are_their_own_errors() {
    for (first, count) in [("id,grid\n", 1), ("[[[0]]]\n", 1), ("[{\"grid\":\"0\"}]\n", 1), ("nonsense\n", 99)] {
        let ran = Folder::new().write("in", first.repeat(count) + "{\"grid\":\"0\"}\n").run("batch in");
        ran.assert_fails(1, &format!("{count} of {} problems are faulty", count + 1));
    }
    assert!(Folder::new().write("in", "nonsense\n").run("batch in").out.starts_with("{\"error\":{\"line\":1,"));
}

#[test]
fn a_pipe_is_answered_line_by_line_and_a_closed_one_ends_the_run_quietly() {
    let folder = Folder::new();
    let mut process = folder.command("batch -").spawn().unwrap();
    let (mut input, mut output) = (process.stdin.take().unwrap(), BufReader::new(process.stdout.take().unwrap()));
    for line in ["nonsense\n", "{}\n", "{\"grid\":\"0\"}\n\n"] {
        input.write_all(line.as_bytes()).unwrap();
        assert!(output.read_line(&mut String::new()).unwrap() > 0);
    }
    drop(output);
    // A process that another test is starting holds the pipe open for a moment, so one write may not be enough.
    while input.write_all(mixed_lines(10).as_bytes()).is_ok() {}
    assert_eq!(
        Ran::from(process.wait_with_output().unwrap()),
        Ran { status: 1, out: String::new(), err: String::new() }
    );
}
