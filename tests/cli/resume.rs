//! `batch --output` and `--resume`.

use std::io::Write;

use crate::Folder;
use crate::files::mixed_lines;
use crate::support::server::Server;

const RUN: &str = "batch in --grid grid --path --output out";
const RESUME: &str = "batch in --grid grid --path --output out --resume";

/// A folder with input of `count` lines, and the output of an unbroken run.
fn finished(count: usize) -> (Folder, Vec<u8>) {
    let folder = Folder::new();
    assert_eq!(folder.write("in", mixed_lines(count)).write("grid", "01#").run(RUN).status, 1);
    let whole = folder.read("out");
    (folder, whole)
}

#[test]
fn a_cut_at_any_byte_resumes_to_the_same_output_and_status() {
    for (count, step) in [(12, 1), (3000, 9973)] {
        let (folder, whole) = finished(count);
        for cut in (0..whole.len()).step_by(step).chain([whole.len()]) {
            assert_eq!(folder.write("out", &whole[..cut]).run(RESUME).status, 1);
            assert!(folder.read("out") == whole, "cut at {cut}");
        }
    }
}

#[test]
fn a_killed_run_resumes_and_a_live_one_keeps_its_file_to_itself() {
    let (folder, whole) = finished(3000);
    let mut process = folder.write("out", "").command(&RESUME.replace("batch in", "batch -")).spawn().unwrap();
    process.stdin.as_mut().unwrap().write_all(&folder.read("in")[..100_000]).unwrap();
    while folder.read("out").is_empty() {
        assert!(process.try_wait().unwrap().is_none());
    }
    folder.run(RESUME).assert_fails(1, "another run is writing to it");
    process.kill().and_then(|()| process.wait()).unwrap();
    folder.run(RESUME);
    assert!(folder.read("out") == whole);
}

#[test]
fn an_output_of_another_run_is_refused_and_left_alone() {
    let (folder, whole) = finished(600);
    let text = String::from_utf8(whole.clone()).unwrap();
    let half = &text[..text.floor_char_boundary(text.len() / 2)];
    let first_opening = &text[..text.find("\"survivable").min(text.find("\"min_health")).unwrap()];
    let cases = [
        (half.to_owned(), RESUME.replace("--path", "")),
        (half.to_owned(), format!("{RESUME} --health 3")),
        (half.replace("{\"id\":200,", "{\"id\":201,"), RESUME.into()),
        (half.replacen("\"survivable\":true", "\"survivable\":false", 1), RESUME.into()),
        (half.replacen("\"line\":6", "\"line\":7", 1), RESUME.into()),
        (format!("{first_opening}\"error\":{{\"line\":1,\"message\":\"no grid\"}}}}\n"), RESUME.into()),
        (text.repeat(2), RESUME.into()),
        (format!("{text}{{"), RESUME.into()),
        ("my notes".to_owned(), RESUME.into()),
        ("{\"my\":\"settings\"}".to_owned(), RESUME.into()),
        (format!("{first_opening}\"note\":1"), RESUME.into()),
    ];
    for (earlier, arguments) in cases {
        folder.write("out", &earlier).run(&arguments).assert_fails(1, "cannot resume");
        assert!(folder.read("out") == earlier.as_bytes());
        assert_eq!(folder.names(), ["grid", "in", "out"]);
    }
}

#[test]
fn without_resume_no_file_is_overwritten() {
    let (folder, whole) = finished(12);
    folder.run(RUN).assert_fails(1, "--output out: the file exists");
    assert!(folder.read("out") == whole);
    folder.run("batch in --output in --resume").assert_fails(2, "also an input");
}

/// Users keep these files, so every later release must go on from this one.
#[test]
fn the_first_format_resumes_whatever_its_error_messages_say() {
    let earlier = r#"{"id":"a","survivable":true,"min_health":2,"no_route":false,"path":"R"}
{"id":7,"min_health":null,"no_route":true,"path":null}
{"error":{"line":4,"message":"as an earlier release put it"}}
"#;
    let folder = Folder::new();
    folder.write("in", "{\"id\":\"a\",\"health\":2}\n{\"id\":7,\"grid\":\"#\"}\n\n?\n{}").write("grid", "01");
    assert_eq!(folder.write("out", earlier).run(RESUME).status, 1);
    assert!(
        folder.read("out") == format!("{earlier}{{\"min_health\":2,\"no_route\":false,\"path\":\"R\"}}\n").as_bytes()
    );
}

#[test]
fn an_unfinished_line_with_another_path_is_written_afresh() {
    let folder = Folder::new();
    folder.write("in", "{}").write("grid", "00/00").run(RUN).quiet();
    let whole = folder.read("out");
    for path in ["DR", "RD"] {
        folder.write("out", format!(r#"{{"min_health":1,"no_route":false,"path":"{path}"#)).run(RESUME).quiet();
        assert_eq!(folder.read("out"), whole);
    }
}

#[test]
fn an_output_for_other_grids_ends_or_flags_is_refused_and_left_alone() {
    let folder = Folder::new();
    let lines = |count: usize, grid: &str| format!("{{\"grid\":\"{grid}\"}}\n").repeat(count);
    let earlier = "{\"min_health\":2,\"no_route\":false}\n".repeat(1000) + "{\"min_he";
    let cases = [
        (lines(999, "001") + &lines(9, "011"), "", "it has min_health 2 for line 1000, which now gives min_health 3"),
        (lines(503, "001") + &lines(1, "0#1") + &lines(500, "001"), "", "line 504, which now gives no route"),
        (lines(1001, "001"), "--goal 0,1", "for line 1,"),
        (lines(1001, "001"), "--invert", "for line 1,"),
    ];
    for (input, flags, error) in cases {
        let ran =
            folder.write("in", input).write("out", &earlier).run(&format!("batch in --output out --resume {flags}"));
        ran.assert_fails(1, error);
        assert!(folder.read("out") == earlier.as_bytes());
    }
}

#[test]
fn a_bool_that_the_first_release_refused_stays_its_error() {
    let (folder, earlier) = (Folder::new(), "{\"id\":0,\"error\":{\"line\":1,\"message\":\"found 255\"}}\n");
    folder.write("in", crate::files::npy(&[2, 1, 1], "|b1", false, &[255, 0])).write("out", earlier);
    folder.run("batch in --output out --resume").assert_fails(1, "1 of 2 problems are faulty");
    assert!(folder.read("out") == format!("{earlier}{{\"id\":1,\"min_health\":1,\"no_route\":false}}\n").as_bytes());
}

#[cfg(unix)]
#[test]
fn an_output_that_is_not_a_regular_file_is_refused() {
    for flags in ["/dev/zero --resume", "/dev/null", ". --resume"] {
        Folder::new()
            .pipe("{\"grid\":\"0\"}", &format!("batch - --output {flags}"))
            .assert_fails(1, "not a regular file");
    }
}

#[test]
fn an_earlier_path_must_be_as_good_but_need_not_be_the_same() {
    let folder = Folder::new();
    folder.write("in", "{}\n{}").write("grid", "000/000/#10");
    let resume = |path: &str, flags: &str| {
        let earlier = format!("{{\"min_health\":1,\"no_route\":false,\"path\":\"{path}\"}}\n");
        let ran = folder.write("out", &earlier).run(&format!("{RESUME} {flags}"));
        assert!(folder.read("out").starts_with(earlier.as_bytes()));
        ran
    };
    for (path, flags) in [("RRDD", ""), ("DRRD", ""), ("RDRD", ""), ("33", "--moves 8")] {
        resume(path, flags).quiet();
    }
    for (path, flags) in [("33", ""), ("RRDD", "--moves 8"), ("DRDR", ""), ("DDRR", ""), ("RRD", ""), ("UURR", "")] {
        resume(path, flags).assert_fails(1, "its path for line 1 is not one of the best");
    }
}

#[test]
fn only_what_has_changed_since_a_broken_run_is_solved_again() {
    let (folder, small, large) = (Folder::new(), Server::start(&["--max-cells=3"]), Server::start(&[]));
    let run = |server: &Server| folder.run(&format!("batch in --output out --resume --server {}", server.url()));
    let input = |changed: &str| "{\"grid\":\"01\"}\n".repeat(40) + changed + "\n{\"grid\":\"0000\"}";
    folder.write("in", input("{\"grid\":\"01\"}"));
    run(&small).assert_fails(1, "stopped at line 42");
    assert_eq!(folder.names(), [".out.resume", "in", "out"]);

    folder.write("in", input("{\"grid\":\"11\"}"));
    run(&small).assert_fails(1, "it has min_health 2 for line 41, which now gives min_health 3");
    folder.write("in", input("{\"grid\":\"10\"}"));
    run(&large).quiet();
    assert_eq!(large.metric("problems_total"), 2);
    assert_eq!(folder.names(), ["in", "out"]);
}

#[test]
fn another_file_in_the_place_of_the_fingerprints_is_left_alone() {
    let folder = Folder::new();
    folder.write("in", "{}").write("grid", "0").write(".out.resume", "my own").run(RUN).quiet();
    assert_eq!(folder.read(".out.resume"), b"my own");
}

#[test]
fn earlier_lines_about_real_costs_stand_unless_their_decimals_did_not_add_up() {
    let folder = Folder::new();
    let resume = |input: &str, earlier: &str| {
        let ran = folder
            .write("in", format!("{input}\n{{\"grid\":[[2]]}}"))
            .write("out", earlier)
            .run("batch in --damage --output out --resume");
        let out = String::from_utf8(folder.read("out")).unwrap();
        out.strip_suffix("{\"min_health\":3,\"no_route\":false}\n").map(str::to_owned).ok_or_else(|| {
            assert_eq!(out, earlier);
            ran.err
        })
    };
    let (huge, refused) =
        (r#"{"grid":[[1e10]]}"#, "{\"error\":{\"line\":1,\"message\":\"the walk takes too much\"}}\n");
    assert_eq!(resume(huge, refused).unwrap(), refused);
    let answered = resume(huge, &refused[..30]).unwrap();
    assert!(answered.contains("10000000001,"));
    assert_eq!(resume(huge, &answered).unwrap(), answered);

    let even = r#"{"grid":[[1,1],[1,1]],"moves":8,"metric":"distance"}"#;
    let line = |damage| format!("{{\"min_health\":2,\"no_route\":false,\"damage\":{damage}}}\n");
    let (near, exact) = (line("1.4142135624"), line("1.4142135623730951"));
    assert_eq!(resume(even, &near).unwrap(), near);
    (0..near.len()).for_each(|cut| assert_eq!(resume(even, &near[..cut]).unwrap(), exact));
    assert!(resume(even, line("1.4143").trim_end()).unwrap_err().contains("unfinished"));

    let wrong = "{\"min_health\":1,\"no_route\":false,\"damage\":0.9999999776482582}\n";
    assert!(
        resume(r#"{"grid":[[0.9,0.1]]}"#, wrong)
            .unwrap_err()
            .contains("min_health 1 for line 1, which now gives min_health 2")
    );
}
