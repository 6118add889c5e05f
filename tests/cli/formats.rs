//! The files that people have: each reads as the grid in it, or is refused with the line and the cause.

use fastrand::Rng;
use proptest::prelude::*;

use crate::Folder;
use crate::files::{interlaced_png, json, labelled, named, npy, png, table, utf16};
use crate::support::map::{Map, UNSAFE};
use crate::support::{patterns, seeding::seeded};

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
        format!("ncols {columns}\nnrows {rows}\ncellsize 1\n{}", table(map, DIGITS, " ", " \n")),
        format!("type octile\r\nheight {rows}\r\nwidth {columns}\r\nmap\r\n{}\r\n", table(map, [".", "T"], "", "\r\n")),
        format!("P1\n# made by hand\n{columns} {rows}\n{plain}\n"),
        format!("P2\n{columns} {rows}\n15\n{}\n", table(map, ["15", "0"], " ", "\n")),
    ]
}

fn binary_forms(map: &Map) -> Vec<Vec<u8>> {
    let (rows, columns, tabs) = (map.rows, map.columns, table(map, DIGITS, "\t", "\r\n") + "\r\n");
    let mut forms = vec![
        utf16(&format!("\u{feff}{tabs}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{tabs}"), u16::to_be_bytes),
        utf16(&tabs, u16::to_le_bytes),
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
            // A threshold changes nothing in a file of 0s and 1s.
            let flag = if (seed as usize ^ index).is_multiple_of(2) { "--threshold 128" } else { "" };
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
        ("0,1,1\n,,\n0,0,1", "skipped line 2, whose cells are all empty"),
        ("max_health = 9, grid = [[0,1,1],[0,0,1]], start = (1,1)", "ignored `start =`"),
        ("0,1,1,\n0,0,1,", "skipped the columns at the side that are empty"),
        ("// exported\n```json\n{\"grid\":\"011/001\"}\n```", "skipped line 1: '// exported'"),
        ("\"V1\" \"V2\" \"V3\"\n\"1\" 0 1 1\n\"2\" 0 0 1", "skipped the first column as row labels"),
        ("011\n\n\n001", "read one grid across the blank line 2"),
        ("2\n011\n001", "skipped line 1 as the size"),
        ("0,1,2\n0,1,1\n0,0,1", "skipped line 1 as column labels"),
        (",a,b,c\n0,0,1,1\n1,0,0,1", "skipped the first column as row labels"),
        ("\"\",\"V1\",\"V2\",\"V3\"\n\"1\",0,1,1\n\"2\",0,0,1", "skipped the first column as row labels"),
        (",a,b,c\nnorth,0,1,1\nsouth,0,0,1", "skipped the first column as row labels"),
        (",a,b,c,d\nnorth,0,1,1,\nsouth,0,0,1,", "skipped the first column as row labels"),
        ("Input: grid = [[0,1,1],[0,0,1]]\nOutput: true", "skipped line 2: 'Output: true'"),
        ("{\"grid\":\"011/001\",\"helth\":1}", "ignored the unknown key 'helth'"),
        ("\u{1b}[2J title\n011\n001", "skipped line 1 as a title: '\\u{1b}[2J title'"),
    ];
    for (file, note) in cases {
        let ran = Folder::new().pipe(file, "solve - --json --path");
        assert_eq!(ran.out, "{\"min_health\":2,\"no_route\":false,\"path\":\"DRR\"}\n", "{file}: {ran:?}");
        assert!(ran.err.contains(note) && ran.err.starts_with("note: standard input: "), "{file}: {ran:?}");
    }
}

#[test]
fn a_first_line_that_can_be_a_row_is_one() {
    for (file, least, is_doubtful) in [("1\n1", 3, false), ("1 1\n1 1", 4, false), ("2 2\n9 9\n9 9", 5, true)] {
        let ran = Folder::new().pipe(file, "solve - --threshold 2");
        assert_eq!(ran.out, format!("The least health that it takes is {least}.\n"));
        assert_eq!(ran.err.contains("could be the size"), is_doubtful);
    }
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
        (b"1\t\t\n\t1\t\n\t\t1", "line 1: found an empty cell at row 0, column 1"),
        (b"nan nan nan\n0 1 0", "line 1: found 'nan'"),
        (b"0,1,wall\n0,1,0", "line 1: found 'wall'"),
        (b"S.#\n010", "line 1: found 'S.#'"),
        (b"0100 top\n0100", "line 1: found 100"),
        (b"0,1,,note\n0,1,,", "line 1: found an empty cell"),
        (b"\"1,000\",0", "line 1: found '1,000', whose comma may be decimal or group thousands"),
        (b"0,1\n1,0\n\x1A", "line 3: found '\\u{1a}'"),
        (b"0,x,0\n0,1,0", "line 1: found 'x' at row 0, column 1"),
        (b"0,1,1,oops\n0,1,0,0", "line 1: found 'oops' at row 0, column 3"),
        (b"01O1\n0101", "line 1: found 'O' at row 0, column 2"),
        (b"0,NaN\n0,1", "line 1: found 'NaN' at row 0, column 1"),
        (b"0,0\n0,255", "line 2: found 255 at row 1, column 1, expected 0 or 1 (with --threshold"),
        (b"9 9\n010\n010", "line 1: found 9 at row 0, column 0"),
        (b"[[0,1],\n [0,,1]]", "line 2: found an empty cell"),
        (b"[[0 1 ... 1]\n [0 1 ... 1]]", "line 1: found '...', where numpy has left cells out"),
        (b"[0,1]", "line 1: found '0', expected a row"),
        (b"[[0,1]]\n[[1,0]]", "line 2: found a second array"),
        (b"grid = [[0]], health = -1", "line 1: found health '-1'"),
        (b"{\n\"grid\": [\n[0,1],\n[0]\n]}", "line 4: grid: found 1 cells in row 1"),
        (b"{\"grid\":[[0]]}\n{\"grid\":[[0]]}", "line 2: not JSON: trailing characters at character 1 (for JSON Lines"),
        (b"type octile\nheight 2\nwidth 2\nmap\n..\n", "line 5: found 1 rows, expected 2"),
        (b"PK\x03\x04\x14\0\0\0", "the file is a zip archive"),
        (b"GIF89a\x01\0\x01\0", "this is a binary file"),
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

#[test]
fn a_threshold_takes_numbers_from_it_upward_and_pixels_below_it() {
    let pixels = png(&patterns::checkerboard(1, 5), [205, 204], |image| image);
    for file in [&b"204 205 0.5 1e9 1"[..], &npy(&[1, 5], "<f8", false, &[204, 205, 0, 255, 1]), &pixels] {
        assert!(Folder::new().pipe(file, "solve - --json --threshold 205").quiet().contains("\"min_health\":3"));
        assert!(
            Folder::new().pipe(file, "solve - --json --threshold 205 --invert").quiet().contains("\"min_health\":4")
        );
    }
}

#[test]
fn a_narrow_float_that_equals_the_threshold_reaches_it() {
    let mut file = npy(&[1, 1], ">f4", false, &[0]);
    file.splice(file.len() - 4.., 0.7_f32.to_be_bytes());
    assert!(Folder::new().pipe(file, "solve - --json --threshold 0.7").quiet().contains("\"min_health\":2"));
}
