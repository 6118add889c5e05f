//! The files that people have: each reads as the grid in it, or is refused with the line and the cause.

use fastrand::Rng;
use proptest::prelude::*;

use crate::files::{interlaced_png, json, labelled, named, npy, png, table, utf16};
use crate::support::map::{Map, UNSAFE};
use crate::support::{patterns, seeding::seeded};
use crate::{Folder, assert_refused, least};

const DIGITS: [&str; 2] = ["0", "1"];

fn text_forms(map: &Map) -> Vec<String> {
    let (rows, columns, csv) = (map.rows, map.columns, table(map, DIGITS, ",", "\n"));
    let plain = table(map, DIGITS, "", "\n");
    vec![
        plain.clone(),
        table(map, DIGITS, "", "/"),
        format!("\n{}\n\n", table(map, DIGITS, "", " \r\n\r\n")),
        table(map, DIGITS, "  ", "\r"),
        table(map, DIGITS, ", ", "\n"),
        format!("\u{feff}{}\r\n;;\r\n", table(map, DIGITS, ";", "\r\n")),
        table(map, DIGITS, "\t", "\n"),
        table(map, ["\"0\"", "\"1\""], ",", "\n"),
        table(map, ["0.0", "1.0"], ",", "\n"),
        table(map, ["0.000000e+00", "1.000000e+00"], " ", "\n"),
        format!("{};", table(map, ["0,0", "1,0"], ";", ";\n")),
        table(map, ["FALSE", "True"], "\t", "\n"),
        format!(",,,\n,,{},", table(map, DIGITS, ",", ",\n,,")),
        format!("```csv\n{csv}\n```\n"),
        format!("My first level\n{plain}"),
        format!("\"Level 1, final\",,\n,,\n{csv}"),
        format!("{rows} {columns}\n{plain}"),
        labelled(map, ","),
        labelled(map, "\t"),
        labelled(map, "  "),
        json(map),
        format!("[\"{}\"]", table(map, DIGITS, "", "\",\n\"")),
        format!("{{\"Grid\": [[{}]]}}", table(map, ["false", "1.0"], ", ", "],\n[")),
        format!("[[{}]]", table(map, ["0.", "1."], " ", "]\n [")),
        format!("array([[{}]], dtype=bool)", table(map, ["False", " True"], ", ", "],\n       [")),
        format!("Input: grid = {}", json(map)),
        format!("A = [{};];", table(map, DIGITS, " ", "; ")),
        table(map, DIGITS, ",", ",\n"),
        named(map),
        table(map, ["\"0,0\"", "\"1,0\""], ",", "\n"),
        table(map, DIGITS, "\u{a0}", "\n"),
        format!("# made by a script\n{}", table(map, DIGITS, " ", "\n")),
        format!("ncols {columns}\nnrows {rows}\ncellsize 1\n{}", table(map, DIGITS, " ", " \n")),
        format!("type octile\r\nheight {rows}\r\nwidth {columns}\r\nmap\r\n{}\r\n", table(map, [".", "T"], "", "\r\n")),
        format!("P1\n# made by hand\n{columns} {rows}\n{plain}\n"),
        format!("P2\n{columns} {rows}\n15\n# cells\n{}\n", table(map, ["15", "0"], " ", " # a row\n")),
    ]
}

fn binary_forms(map: &Map) -> Vec<Vec<u8>> {
    let (rows, columns, tabs) = (map.rows, map.columns, table(map, DIGITS, "\t", "\r\n") + "\r\n");
    let mut forms = vec![
        utf16(&format!("\u{feff}{tabs}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{tabs}"), u16::to_be_bytes),
        [b"Entr\xE9e\n", tabs.as_bytes()].concat(),
        [format!("P4\n{columns} {rows}\n").into_bytes(), map.bits(UNSAFE)].concat(),
        [format!("P5 {columns} {rows} 255\n").into_bytes(), map.cells.iter().map(|cell| 255 * (1 - cell)).collect()]
            .concat(),
        png(map, [255, 0], |image| image),
        png(map, [255, 0], |image| image.into_rgb8().into()),
        png(map, [255, 0], |image| image.into_luma_alpha16().into()),
        interlaced_png(map),
        npy(&[rows, columns], "|b1", false, &map.cells.iter().map(|cell| 255 * cell).collect::<Vec<_>>()),
        png(map, [255, 0], |image| image.into_rgba16().into()),
    ];
    let dtypes = ["|b1", "|u1", ">i2", "<i8", "<f2", ">f4", "<f8"].into_iter().enumerate();
    forms.extend(dtypes.map(|(index, dtype)| npy(&[rows, columns], dtype, index % 2 == 1, &map.cells)));
    forms
}

proptest! {
    #![proptest_config(seeded(25))]

    /// The cost of standing on each cell shows the whole grid, and one more row or column shows where it ends.
    #[test]
    fn every_form_of_a_grid_reads_the_same(rows in 1..6_usize, columns in 1..12_usize, seed: u64) {
        let map = patterns::random(&mut Rng::with_seed(seed), rows, columns, 0.5, 0.0);
        let places = (0..=rows).flat_map(|row| (0..=columns).map(move |column| [row, column]));
        let (queries, expected): (String, Vec<_>) = places
            .map(|at| (format!("{{\"start\":{at:?},\"goal\":{at:?}}}\n"), (at[0] < rows && at[1] < columns).then(|| u64::from(map.at(at.into())) + 1)))
            .unzip();
        let folder = Folder::new();
        for (index, form) in text_forms(&map).into_iter().map(String::into_bytes).chain(binary_forms(&map)).enumerate() {
            // This threshold changes nothing in a file of 0s and 1s, or in black and white.
            let flag = if (seed as usize ^ index).is_multiple_of(2) { "--threshold 1" } else { "" };
            let ran = folder.write("grid", &form).pipe(&queries, &format!("batch - --grid grid {flag}"));
            let least = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["min_health"].as_u64();
            let read: Vec<_> = ran.out.lines().map(least).collect();
            prop_assert_eq!(&read, &expected, "{} {}: {}", form.escape_ascii(), flag, ran.err);
        }
    }
}

#[test]
fn what_is_skipped_is_mentioned() {
    let cases = [
        ("Level 1\n011\n001", "skipped line 1 as a title: 'Level 1'"),
        ("\n2,3\n0,1,1\n0,0,1", "skipped line 2 as the size: '2,3'"),
        (",0,1,2\n7,0,1,1\n3,0,0,1", "skipped the first column as row labels"),
        (",0.0,1.0,2.0\n0.0,0,1,1\n1.0,0,0,1", "skipped the first column as row labels"),
        ("\tA\tB\tC\n0\t0\t1\t1\n1\t0\t0\t1", "skipped the first column as row labels"),
        ("   A  B  C\nx  0  1  1\ny  0  0  1", "skipped the first column as row labels"),
        ("id,A,B,C\n0,0,1,1\n1,0,0,1", "skipped the first column as row labels"),
        ("row,0,1,2\n0,0,1,1\n1,0,0,1", "skipped line 1 as column labels"),
        (",2,3,5\n1,0,1,1\n4,0,0,1", "skipped line 1 as column labels"),
        ("V1,V2,V3\n0,1,1\n0,0,1", "skipped line 1 as a title"),
        ("# 2 3\n0 1 1\n0 0 1", "skipped line 1 as the size"),
        ("// exported\n```json\n{\"grid\":\"011/001\"}\n```", "skipped line 1: '// exported'"),
        ("\"V1\" \"V2\" \"V3\"\n\"1\" 0 1 1\n\"2\" 0 0 1", "skipped the first column as row labels"),
        ("2\n011\n001", "skipped line 1 as the size"),
        ("0,1,2\n0,1,1\n0,0,1", "skipped line 1 as column labels"),
        (",a,b,c\n0,0,1,1\n1,0,0,1", "skipped the first column as row labels"),
        ("\"\",\"V1\",\"V2\",\"V3\"\n\"1\",0,1,1\n\"2\",0,0,1", "skipped the first column as row labels"),
        (",a,b,c\nnorth,0,1,1\nsouth,0,0,1", "skipped the first column as row labels"),
        ("Input: grid = [[0,1,1],[0,0,1]]\nOutput: true", "skipped the output, from line 2"),
        ("{\"grid\":\"011/001\",\"seed\":1}", "ignored the unknown key 'seed'"),
        ("\u{1b}[2J title\n011\n001", "skipped line 1 as a title: '\\u{1b}[2J title'"),
    ];
    for (file, note) in cases {
        let ran = Folder::new().pipe(file, "solve - --json --path");
        assert_eq!(ran.out, "{\"min_health\":2,\"no_route\":false,\"path\":\"DRR\"}\n", "{file}: {ran:?}");
        assert!(ran.err.contains(note) && ran.err.starts_with("note: standard input: "), "{file}: {ran:?}");
    }
}

#[test]
fn what_is_pasted_beside_an_array_is_read_or_refused() {
    for file in
        ["health = 1\ngrid = np.array([[0,1]], dtype=int)", "Health: 1\n{\"grid\":\"01\"}", "g=[[0,1]],health=1"]
    {
        assert!(Folder::new().pipe(file, "solve -").quiet().starts_with("Not survivable with health 1."), "{file}");
    }
    let cases = [
        ("Input: grid = [[0,1]], limit = 1", "line 1: found a value for 'limit'"),
        ("max_health = 9, grid = [[0,1]]", "found a value for 'max_health'"),
        ("[[0,1]]\nstart: (0, 1)", "line 2: found a value for 'start'"),
        ("[[0,1]], health = 1, health = 2", "found a value for 'health'"),
        ("k = 2\n{\"grid\":\"01\"}", "found a value for 'k'"),
        ("[[0,1]]\n3", "line 2: found '3' beside the grid (if it is the health, write `health =`"),
    ];
    for (file, error) in cases {
        assert_refused(file, "", error);
    }
}

#[test]
fn a_format_that_would_pass_for_a_grid_is_refused_with_its_conversion() {
    let cases: [(&str, &[u8], &str); 8] = [
        ("hill.XYZ", b"1 1 7\n2 1 8\n", "gdal_translate -of AAIGrid"),
        ("hill.csv", b"X,Y,Z\n1,1,7\n2,1,8\n", "a list of x, y and z"),
        ("hill", b"II*\0\x08\0\0\0", "a TIFF; convert it"),
        ("hill", b"north: 9\nsouth: 0\nrows: 1\ncols: 2\n1 2", "a GRASS ASCII raster"),
        ("level.tmx", b"<?xml?>", "tiled --export-map csv"),
        ("level", b"<?xml?>\n<map width=\"2\">\n1,2\n</map>", "tiled --export-map csv"),
        ("floor.yaml", b"image: floor.pgm", "the picture that its `image:` line names"),
        ("floor", b"image: floor.pgm\nresolution: 0.05\norigin: [0, 0, 0]", "a ROS map"),
    ];
    for (name, file, error) in cases {
        Folder::new().write(name, file).run(&format!("solve {name} --legend else=1")).assert_fails(1, error);
    }
}

#[test]
fn a_header_that_numpy_reads_is_read() {
    let file = npy(&[1, 2], "<i8", false, &[0, 1]);
    for (old, new) in [(&b"(1, 2,)"[..], &b"(1L,2L)"[..]), (b"<i8", b"=i8")] {
        let (mut file, at) = (file.clone(), file.windows(old.len()).position(|bytes| bytes == old).unwrap());
        file[at..][..new.len()].copy_from_slice(new);
        assert_eq!(least(file, ""), "2");
    }
}

#[test]
fn the_advice_for_a_value_names_only_flags_that_can_read_it() {
    let folder = Folder::new();
    for file in ["[[-0.5, 0]]", "0 1e39", "-1 0"] {
        let ran = folder.pipe(file, "solve -");
        assert!(ran.err.contains("--legend") && !ran.err.contains("--damage"), "{ran:?}");
    }
    assert_refused("0 7", "", "--damage reads costs; --legend says");
    assert!(!folder.pipe("0 7", "solve --walls -").err.contains("--damage"));
}

#[test]
fn a_faulty_file_is_refused_with_its_name_the_line_and_the_cause() {
    let grey = png(&patterns::checkerboard(2, 2), [255, 205], |image| image);
    let cases: [(&[u8], &str); 38] = [
        (b"", "line 1: the file is empty"),
        (b",,\n,,\n", "line 1: the file has only empty cells"),
        (b"hello\nworld", "line 1: found 'hello' and no row of cells"),
        (b"010\n\n01\n010", "line 3: found 2 cells in row 1, expected 3"),
        (b"0,1,0\r\n0,,0", "line 2: found an empty cell at row 1, column 1"),
        (b",1,0\n0,1,0\n1,1,0", "line 1: found an empty cell at row 0, column 0"),
        (b"0,1\n1,0\nthe end", "line 3: found 'the end' at row 2, column 0"),
        (b"1\t\t\n\t1\t\n\t\t1", "line 2: found an empty cell at row 1, column 0"),
        (b"nan nan nan\n0 1 0", "line 1: found a missing value"),
        (b"0,1,wall\n0,1,0", "line 1: found 'wall'"),
        (b"S.#\n010", "line 1: found 'S'"),
        (b"0100 top\n0100", "line 1: found 100"),
        (b"0,1,,note\n0,1,,", "line 1: found an empty cell"),
        (b"\"1,000\",0", "line 1: found '1,000', whose comma may be decimal or group thousands"),
        (b"0,1\n1,0\n\x1A", "line 3: found '\\u{1a}'"),
        (b"0,x,0\n0,1,0", "line 1: found 'x' at row 0, column 1"),
        (b"0,1,1,oops\n0,1,0,0", "line 1: found 'oops' at row 0, column 3"),
        (b"01O1\n0101", "line 1: found 'O' at row 0, column 2"),
        (b"0,NaN\n0,1", "line 1: found a missing value (NaN) at row 0, column 1"),
        (b"0,0\n0,255", "line 2: found 255 at row 1, column 1, expected 0 or 1 (with --threshold"),
        (b"9 9\n010\n010", "line 1: found 9 at row 0, column 0"),
        (b"[[0,1],\n [0,,1]]", "line 2: found an empty cell"),
        (b"[[0 1 ... 1]\n [0 1 ... 1]]", "line 1: found '...', where numpy has left cells out"),
        (b"[0,1]", "line 1: found '0', expected a row"),
        (b"[[0,1]]\n[[1,0]]", "line 2: found a second array"),
        (b"grid = [[0]], health = -1", "line 1: found health '-1'"),
        (b"{\n\"grid\": [\n[0,1],\n[0]\n]}", "line 4: grid: found 1 cells in row 1"),
        (b"{\"grid\":[[0]]}\n{\"grid\":[[0]]}", "line 2: found more after the object (for JSON Lines"),
        (b"type octile\nheight 2\nwidth 2\nmap\n..\n", "line 5: found 1 rows, expected 2"),
        (b"PK\x03\x04\x14\0\0\0", "the file is a zip archive"),
        (b"GIF89a\x01\0\x01\0", "this is UTF-16 without a byte order mark, or a binary file"),
        (b"0,1\n1,1\n0", "line 3: found 1 cells in row 2, expected 2"),
        (b"0;1\n1", "line 2: found 1 cells in row 1, expected 2"),
        (b"[0 1\n1; 0 0]", "line 2: found 1 cells in row 1, expected 2"),
        (b"{\"grid\":\"0\",\"start\":[0.5, 0]}", "line 1: start: found '[0.5, 0]', expected [row, column], two whole"),
        (&grey, "found a pixel of brightness 205 at row 0, column 1"),
        (&npy(&[2, 2], "|u1", false, &[0; 3]), "the file ends after 3 of 4 bytes"),
        (&npy(&[1, 1, 1], "|u1", false, &[0]), "found a stack of grids"),
    ];
    for (file, expected) in cases {
        let ran = Folder::new().write("level", file).run("solve level");
        ran.assert_fails(1, &format!("error: level: {expected}"));
        assert_eq!(ran.out, "");
    }
}

#[test]
fn too_many_cells_are_refused_from_the_header_alone() {
    let mut large_png = png(&patterns::all_unsafe(11, 10), [255, 0], |image| image);
    large_png.truncate(45);
    let files: [&[u8]; 6] = [
        b"P5 2000000000 2000000000 255\n",
        b"type octile\nheight 99999999999\nwidth 99999999999\nmap\n",
        &npy(&[1 << 40, 1 << 40], "|u1", false, &[]),
        &large_png,
        &[b'0'; 101],
        &b"0,".repeat(101),
    ];
    for file in files {
        Folder::new().pipe(file, "solve - --max-cells 100").assert_fails(1, "limit of 100 (raise --max-cells)");
    }
}
