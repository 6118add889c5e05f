//! `--damage`, `--moves`, several goals, `--fewest-steps`, `--closest`, `--free-start`, `--reach` and `--field`.

use crate::Folder;
use crate::support::server::Server;

#[test]
fn each_question_is_answered_in_json_and_in_words() {
    let cases = [
        ("091/111/190", "--damage --path --json", r#"{"min_health":4,"no_route":false,"path":"DRRD"}"#),
        ("0, inf, 0\n255, 10.0, 0", "--damage --goal 0,2 --json", r#"{"min_health":266,"no_route":false}"#),
        ("P2 2 1 255 250 0", "--damage --threshold 9 --json", r#"{"min_health":261,"no_route":false}"#),
        ("0#/#0", "--moves 8 --json", r#"{"min_health":null,"no_route":true}"#),
        ("0#/#0", "--moves 8-cutting --path --json", r#"{"min_health":1,"no_route":false,"path":"3"}"#),
        ("010/000", "--goal 0,2 --goal 1,1 --json", r#"{"min_health":1,"no_route":false}"#),
        (
            r#"{"grid":"01","goal":[[0,1]]}"#,
            "--path --json",
            r#"{"min_health":2,"no_route":false,"path":"R","path_end":[0,1]}"#,
        ),
        (
            "010/000",
            "--goal 0,2 --fewest-steps --json",
            r#"{"min_health":1,"no_route":false,"path":"RR","path_damage":1}"#,
        ),
        (
            "1",
            "--fewest-steps --health 1 --json",
            r#"{"survivable":false,"min_health":2,"no_route":false,"path":null}"#,
        ),
        (
            "010/000/000",
            "--goal 0,2 --goal 2,2 --fewest-steps",
            "The least health that it takes is 1.\nPath: RR\nSteps: 2, with a damage of 1\nGoal: 0,2",
        ),
        (
            "00#0",
            "--closest --json",
            r#"{"min_health":null,"no_route":true,"path":"R","path_damage":0,"path_end":[0,1]}"#,
        ),
        (
            r#"{"grid":"01#","closest":true}"#,
            "",
            "No route: the goal (0,2) is a wall.\nPath: R\nClosest: 0,1, with a damage of 1",
        ),
        ("00", "--closest --json", r#"{"min_health":1,"no_route":false,"path":"R"}"#),
        ("#12", "--damage --free-start", "The least health that it takes is 4."),
        ("111/191/111", "--damage --start 0,1 --health 3 --reach", "Health 3 reaches 3 cells."),
        (
            "111/191/111",
            "--damage --start 0,1 --health 3 --reach --json",
            r#"{"survivable":true,"min_health":2,"no_route":false,"reach":{"cells":3,"origin":[0,0],"rows":1,"columns":3}}"#,
        ),
    ];
    for (file, flags, expected) in cases {
        assert_eq!(Folder::new().pipe(file, &format!("solve - {flags}")).quiet().trim_end(), expected);
    }
}

#[test]
fn what_is_no_damage_or_no_goal_is_refused() {
    let folder = Folder::new();
    for file in ["0,3.5e38", "0,1e999", "0,-0.5", "0,-1", "0,-inf"] {
        folder.pipe(file, "solve - --damage").assert_fails(1, "at row 0, column 1, expected a number from 0 to 3.4e38");
    }
    folder.pipe("0,2", "solve -").assert_fails(1, "--damage");
    folder.pipe(r#"{"grid":"02"}"#, "solve -").assert_fails(1, "--damage reads costs");
    folder.pipe(r#"{"grid":"0","goal":[]}"#, "solve -").assert_fails(1, "goal: found an empty list");
    for flags in ["--damage --invert", "--moves 6", "--reach", "--field out.txt", "--field a.png --picture a.png"] {
        folder.pipe("0", &format!("solve - {flags}")).assert_fails(2, "(see --help)");
    }
}

#[test]
fn a_line_may_ask_for_the_closest_cell_or_a_free_start_and_resumes() {
    let lines = [
        r#"{"grid":"00/0#","closest":true}"#,
        r##"{"grid":"#1","free_start":1,"closest":"False"}"##,
        r#"{"grid":"00","closest":true,"goals":[[0,1]]}"#,
        r#"{"grid":"00","free_start":"yes"}"#,
    ];
    let folder = Folder::new();
    folder.pipe(lines.join("\n"), "batch - --output out").assert_fails(1, "2 of 4");
    let output = String::from_utf8(folder.read("out")).unwrap();
    let expected =
        [r#""path":"R","path_damage":0,"path_end":[0,1]}"#, r#"2,"no_route":false}"#, "beside goals", "true or false"];
    assert!(output.lines().zip(expected).all(|(line, part)| line.contains(part)), "{output}");
    // The other cell beside the goal is as close, and the start is not.
    for (path, cause) in [
        (r#""D","path_damage":0,"path_end":[1,0]"#, "2 of 4"),
        (r#""","path_damage":0,"path_end":[0,0]"#, "not one of the best"),
    ] {
        folder.write("out", output.replace(r#""R","path_damage":0,"path_end":[0,1]"#, path));
        folder.pipe(lines.join("\n"), "batch - --output out --resume").assert_fails(1, cause);
    }
}

#[test]
fn a_picture_tints_the_reach() {
    let folder = Folder::new();
    folder.pipe("00100", "solve - --health 1 --reach --picture out.png").quiet();
    let picture = image::load_from_memory(&folder.read("out.png")).unwrap().into_rgb8();
    let [first, second, fourth, fifth] = [0, 1, 3, 4].map(|column| picture[(64 * column + 4, 4)]);
    assert!(first == second && second != fourth && fourth == fifth);
}

#[test]
fn the_field_is_written_by_its_extension() {
    let folder = Folder::new();
    for name in ["out.CSV", "out.npy", "out.png"] {
        folder.pipe("01/#0", &format!("solve - --field {name}")).quiet();
    }
    assert_eq!(folder.read("out.CSV"), b"2,2\n,1\n");
    let npy = folder.read("out.npy");
    let array = npyz::NpyFile::new(&npy[..]).unwrap();
    assert_eq!((array.shape().to_vec(), array.into_vec::<i32>().unwrap()), (vec![2, 2], vec![2, 2, i32::MAX, 1]));
    let heat = image::load_from_memory(&folder.read("out.png")).unwrap().into_rgb8();
    let [two, also_two, wall, one] = [(8, 8), (72, 8), (8, 72), (72, 72)].map(|pixel| heat[pixel]);
    assert!(two == also_two && two != one && wall != one && wall != two);
    assert!(heat.rows().skip(128).flatten().any(|&pixel| pixel == one), "the scale begins at the least");
}

#[test]
fn a_picture_shows_damage_as_shades_and_a_diagonal_as_a_slant() {
    let folder = Folder::new();
    folder.pipe("029/200", "solve - --damage --moves 8 --goal 1,1 --picture out").quiet();
    let picture = image::load_from_memory(&folder.read("out")).unwrap().into_rgb8();
    let lightness = |pixel| picture[pixel].0.iter().map(|&part| u32::from(part)).sum::<u32>();
    assert!(lightness((160, 96)) > lightness((96, 32)) && lightness((96, 32)) > lightness((160, 32)));
    assert!(picture[(55, 55)] == picture[(70, 70)] && picture[(55, 55)] != picture[(55, 35)]);
}

#[test]
fn a_batch_is_the_same_through_a_server_and_resumes_from_any_byte() {
    let (folder, server) = (Folder::new(), Server::start(&[]));
    let lines = r#"{"goal":[[0,2],[2,0]]}
{"id":1,"grid":[[0,200],[30,0]],"walls":"00/10","health":9}
{"goal":[0,2],"health":12}
{"goal":[[9,9]]}
"#;
    folder.write("in", lines).write("grid", "091/1#1/190");
    let run = "batch in --grid grid --damage --moves 8 --fewest-steps";
    let ran = folder.run(run);
    assert!(ran.out.starts_with(r#"{"min_health":3,"no_route":false,"path":"DD","path_damage":2,"path_end":[2,0]}"#));
    assert_eq!(folder.run(&format!("{run} --server {}", server.url())), ran);
    for cut in (0..ran.out.len()).step_by(7) {
        folder.write("out", &ran.out[..cut]).run(&format!("{run} --output out --resume"));
        assert_eq!(folder.read("out"), ran.out.as_bytes());
    }
    folder.run(&format!("solve grid --damage --field remote.csv --server {}", server.url())).quiet();
    assert_eq!(folder.read("remote.csv"), b"12,12,3\n12,,2\n11,10,1\n");
}

#[test]
fn damage_that_only_counts_is_not_taken_for_labels_unless_the_flag_says_so() {
    let (folder, counting) = (Folder::new(), "1,2,3\n2,5,6\n3,8,9");
    for file in [counting, "1,5\n2,5\n3,5"] {
        folder.pipe(file, "solve - --damage").assert_fails(1, "say which with --labels");
    }
    let cases = [
        (counting, "none", 22),
        (counting, "rows", 21),
        (counting, "columns", 23),
        (counting, "both", 21),
        ("a,b\n1,2\n3,4", "columns", 8),
        (",a,b\nx,1,2\ny,3,4", "both", 8),
        ("a b\nx 1 2\ny 3 4", "both", 8),
        (",0,1\n0,1,2\n1,3,4", "both", 8),
    ];
    for (file, labels, least) in cases {
        let answer = folder.pipe(file, &format!("solve - --damage --json --labels {labels}")).quiet();
        assert_eq!(answer, format!("{{\"min_health\":{least},\"no_route\":false}}\n"), "{file}, {labels}");
    }
}
