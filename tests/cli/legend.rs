//! `--legend`, and the legends that errors suggest.

use crate::files::{npy, png};
use crate::support::patterns;
use crate::{Folder, assert_refused, least};

const CAVE: &str = "S=start,G=goal,.=0,~=5,#=wall";

#[track_caller]
fn route(file: impl AsRef<[u8]>, flags: &str) -> (u64, String) {
    let answer = Folder::new().pipe(file, &format!("solve - --json --path {flags}")).quiet();
    let answer: serde_json::Value = serde_json::from_str(&answer).unwrap();
    (answer["min_health"].as_u64().unwrap(), answer["path"].as_str().unwrap().into())
}

#[test]
fn every_form_of_a_level_reads_the_same() {
    let forms = [
        ("G~#\n#.S\n", CAVE.to_owned()),
        ("\u{feff}\r\n```\r\nG~#  \r\n#.S\r\n```\r\n", CAVE.into()),
        ("G ~ #\n# . S", format!("{CAVE},space=skip")),
        ("G,~,#\n#,.,S", format!("{CAVE},comma=skip")),
        ("G=/\n/0S", "S=start,G=goal,equals=5,/=wall,..3=0".into()),
        ("G[{\n{]S", "S=start,G=goal,[=5,{=wall,]=0".into()),
        ("🏁🔥⬛️\n⬛️⬜️🙂", "🙂=start,🏁=goal,🔥=5,⬛️=wall,else=0".into()),
        (r##"["G~#", "#.S"]"##, CAVE.into()),
        (r##"[["G","\u007e","#"], ["#",".","S"]]"##, CAVE.into()),
        ("grid = [['G', '~', '#'],\n ['#', '.', 'S']]", CAVE.into()),
        (r#"{"grid": "G~#/#.S"}"#, CAVE.into()),
        (r#"{"grid": "G~#\n#.S\n"}"#, CAVE.into()),
        (r#"["G\"\\", "\\.S"]"#, r#"S=start,G=goal,.=0,"=5,\=wall"#.into()),
        ("type octile\nheight 2\nwidth 3\nmap\nGW@\n@.S", "S=start,G=goal,W=5,@=wall,.=0".into()),
        ("90,17,-1\n-1,3,80", "90=goal,80=start,-1=wall,10..=5,else=0".into()),
        ("9;0,7;#\nnan;0,1;8", "9=goal,8=start,0.65..=5,nan=wall,0..=0,0.1=wall".into()),
        ("[[9,7,1],[1,0,8]]", "9=goal,8=start,7=5,1=wall,0=0".into()),
        ("971\n108", "9=goal,8=start,7=5,1=wall,0=0".into()),
        ("P2 3 2 255\n90 70 0\n0 255 80\n", "90=goal,80=start,1..79=5,0=wall,255=0".into()),
        ("ncols 3\nnrows 2\nnodata_value 1\n9 7 1\n1 0 8", "9=goal,8=start,7=5,else=0".into()),
    ];
    for (file, legend) in forms {
        assert_eq!(route(file, &format!("--legend {legend}")), (6, "LUL".into()), "{file}");
    }
    for is_column_major in [false, true] {
        let array = npy(&[2, 3], ">i2", is_column_major, &[9, 7, 1, 1, 0, 8]);
        assert_eq!(route(array, "--legend 9=goal,8=start,7=5,1=wall,0=0"), (6, "LUL".into()));
    }
}

#[test]
fn short_lines_are_filled_where_space_is_a_cell() {
    for file in ["S#G\n #\n   \n###\n\n", r#"["S#G", " #", "", "\u0023##"]"#, r#"{"grid": "S#G/ #//###"}"#] {
        assert_eq!(route(file, "--legend S=start,G=goal,space=1"), (6, "DDRRUU".into()), "{file}");
    }
    Folder::new().pipe("S.G\n.", &format!("solve - --legend {CAVE}")).assert_fails(1, "line 2: found 1 cells in row 1");
}

#[test]
fn what_the_legend_does_not_list_is_refused() {
    let cases = [
        ("1 3\n0 7", "0=0,7=1", "line 1: found 1 at row 0, column 0, which --legend does not list (add 1=0"),
        ("S.\n\u{1b}G", CAVE, "line 2: found '\\u{1b}' at row 1, column 0"),
        ("S .G", CAVE, "(add space=skip if it is no cell, or space=0"),
        ("S,G", CAVE, "(say which in --legend: comma=0, or comma=skip)"),
        ("0,,0", "else=0", "found an empty cell at row 0, column 1 (give every cell a value)"),
        ("S,wall,G", "S=start,G=goal,comma=skip,else=0", "found 'wall' at row 0, column 1"),
    ];
    for (file, legend, error) in cases {
        Folder::new().pipe(file, &format!("solve - --legend {legend}")).assert_fails(1, error);
    }
    Folder::new().pipe(b"S\xDBG", "solve - --legend S=start,else=0").assert_fails(1, "save the file as UTF-8");
}

#[test]
fn between_separators_a_field_is_a_cell() {
    let legend = "--legend S=start,G=goal,20=1,0.5=4";
    let cases = [
        ("S,20,0.5\n0.5,20,G", "comma"),
        ("\"S\";\"20\";0,5;\n0,5;20;G;", "comma"),
        ("Cave\nS\t20\t0.5\n0.5\t20\tG", "tab"),
        ("  S  20 0.5\n0.5  20   G", "space"),
        (r#"["S,20,0.5", "0.5,20,G"]"#, "comma"),
    ];
    for (file, separator) in cases {
        assert_eq!(least(file, &format!("{legend},{separator}=skip")), "3", "{file}");
    }
    assert_refused("S,1,1\n1,1,G", "--legend S=start,G=goal,else=1", "comma=0, or comma=skip");
    assert_refused("S . .\n. . G", "--legend S=start,G=goal,else=1", "space=0, or space=skip");
    assert_refused("S,,1\n,1,G", "--legend S=start,G=goal,comma=skip,1=1", "found an empty cell");
    assert_eq!(route("S #\n# G", "--legend S=start,G=goal,space=1"), (3, "RDR".into()));
}

#[test]
fn a_drawing_needs_no_character_in_its_legend() {
    for file in [".#.\n.x.", " #.\n  ."] {
        assert_eq!(route(file, "--legend #=wall,else=1"), (5, "DRR".into()));
    }
    assert_eq!(route("0,0\nx,0", "--legend 0=0,else=wall"), (1, "RD".into()));
    for file in ["grass,water\nwater,grass", "S,,X\n,X,\n,,G"] {
        assert!(!Folder::new().pipe(file, "solve -").err.contains("map of characters"));
    }
}

#[test]
fn else_takes_no_title_and_fills_no_line() {
    let legend = "--legend S=start,G=goal,space=0,else=wall";
    assert_refused("- 2\nXXXX\nS  G", legend, "line 1: found '- 2', which may be a title");
    assert_refused("XXXX\nS  G\nby nobody", legend, "line 3: found 'by nobody'");
    assert_refused("S...\n..\n...G", "--legend S=start,G=goal,else=0", "line 2: found 2 cells in row 1");
    assert_eq!(least("S#. \n.#. \n.#G ", "--legend S=start,G=goal,else=0"), "null");
    assert_eq!(least("S# \n.# \n  G", "--legend S=start,G=goal,else=1"), "4");
}

#[test]
fn flags_override_marks_and_a_missing_mark_is_an_error() {
    let flags = format!("--legend {CAVE}");
    assert_eq!(route("S~.G", &format!("{flags} --start 0,2")), (1, "R".into()));
    assert_eq!(route("S.~.", &format!("{flags} --goal 0,1")), (1, "R".into()));
    let solve = |file| Folder::new().pipe(file, &format!("solve - --json --path {flags}"));
    assert!(solve("G~S..G").quiet().ends_with("\"path\":\"RRR\",\"path_end\":[0,5]}\n"));
    solve("S..").assert_fails(1, "found no goal, though --legend names one");
    solve("..G").assert_fails(1, "found no start");
    solve("S.\nSG").assert_fails(1, "a start at row 0, column 0 and another at row 1, column 0");
}

#[test]
fn each_level_of_a_batch_marks_its_own_ends() {
    let folder = Folder::new();
    let paths = |out: String| -> Vec<_> {
        out.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["path"].to_string()).collect()
    };
    let lines =
        "{\"grid\":\"G.S\"}\n{\"grid\":[\"S\",\"G\"]}\n{}\n{\"goal\":[0,0]}\n{\"grid\":\"S.\"}\n{\"walls\":\"0000\"}";
    let ran = folder.write("grid", ".S.G").pipe(lines, &format!("batch - --path --grid grid --legend {CAVE}"));
    assert_eq!(paths(ran.out).join(" "), r#""LL" "D" "RR" "L" null "RR""#);
    let stacks = [npy(&[2, 1, 3], "|u1", true, &[8, 0, 9, 9, 8, 0]), b"[[[8,0,9]], [\"980\"]]".into()];
    for stack in stacks {
        let out = folder.pipe(stack, "batch - --path --legend 8=start,9=goal,0=0").quiet();
        assert_eq!(paths(out).join(" "), r#""RR" "L""#);
    }
}

#[test]
fn the_legend_leaves_the_walls_to_the_threshold() {
    let folder = Folder::new();
    folder.write("walls", png(&patterns::checkerboard(1, 2), [200, 100], |image| image));
    let answer = folder.pipe("~.", "solve - --legend .=0,~=5 --walls walls --threshold 128").quiet();
    assert!(answer.starts_with("No route: the goal (0,1) is a wall"));
}

#[test]
fn a_narrow_float_matches_the_number_that_it_was_written_as() {
    let mut file = npy(&[1, 1], ">f4", false, &[0]);
    file.splice(file.len() - 4.., 0.7_f32.to_be_bytes());
    assert_eq!(route(file, "--legend 0.7..=4,else=0").0, 5);
}

#[test]
fn a_faulty_legend_is_wrong_usage() {
    let cases = [
        (".=0 --damage", "cannot be used with"),
        (".=0 --invert", "cannot be used with"),
        (".=1e39", "'1e39' after ="),
        (".=-1", "'-1' after ="),
        ("ab=1", "'ab' before ="),
        (".=0,,=1", "write a comma as comma"),
        ("9..1=0", "runs backwards"),
        ("7=skip", "only a character"),
    ];
    for (flags, error) in cases {
        Folder::new().pipe(".", &format!("solve - --legend {flags}")).assert_fails(2, error);
    }
}

#[test]
fn a_map_of_characters_is_refused_with_a_legend_that_reads_it() {
    let cases = [
        ("S.x#\n#..G", "S=start,.=0,x=1,#=wall,G=goal"),
        ("S F\nH G", "S=start,space=skip,F=1,H=1,G=goal"),
        ("S,0,1\n0,0,G", "S=start,comma=skip,0=0,1=1,G=goal"),
        ("## ##\n#\n#####", "#=wall,space=0"),
        ("+-+\n|'|", r"+=wall,-=wall,|=wall,'\''=1"),
        (r#"["@.", ".>"]"#, "@=start,.=0,>=goal"),
        (r#"{"grid": "@./.>"}"#, "@=start,.=0,>=goal"),
    ];
    for (file, legend) in cases {
        let ran = Folder::new().pipe(file, "solve -");
        ran.assert_fails(1, &format!("--legend '{legend}'\n"));
        assert_eq!(ran.err.lines().count(), 1, "{ran:?}");
        Folder::new().pipe(file, &format!("solve - --legend {}", legend.replace(r"'\''", "'"))).quiet();
    }
    Folder::new().pipe("S.\n.G", "solve - --damage").assert_fails(1, "G=goal' in place of --damage");
    Folder::new().pipe("S.\n.G", "solve --walls -").assert_fails(1, "as the grid instead of the walls");
    assert_refused("# #\n# #", "", "found only walls and spaces; for a map of characters");
}
