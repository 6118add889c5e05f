//! ESRI ASCII rasters.

use crate::Folder;

const HEADER: &str = "NCOLS 3\r\nNROWS 3\r\nXLLCENTER 0.5\r\nYLLCENTER -7.25\r\nCELLSIZE 10\r\n";

#[track_caller]
fn least(file: &str, flags: &str) -> String {
    let answer = Folder::new().pipe(file, &format!("solve {flags} - --json")).quiet();
    serde_json::from_str::<serde_json::Value>(&answer).unwrap()["min_health"].to_string()
}

#[test]
fn no_data_is_a_wall_and_a_row_that_counts_is_a_row() {
    let marks = [
        ("NODATA_VALUE -1\n", "-1.0"),
        ("", "-9999"),
        ("NODATA_value -99.9\n", "-99.90000153"),
        ("NODATA_value -1\n", "nan"),
        ("NODATA_value null\n", "null"),
        ("NODATA_value nan\n", "NaN"),
        ("nodata_value -3.4028234663852886e+38\n", "-3.40282e+038"),
    ];
    for (line, mark) in marks {
        let file = format!("{HEADER}{line}1 2 3 \r\n2 {mark} 0 \r\n3 {mark} 0 \r\n");
        assert_eq!(least(&file, "--threshold 2"), "3");
        assert_eq!(least(&file, "--damage"), "7");
        assert_eq!(least(&file, "--threshold 2 --start 1,1"), "null");
    }
}

#[test]
fn no_data_needs_no_threshold_and_is_a_wall_in_either_layer_either_way_round() {
    let file = format!("{HEADER}NODATA_value 255\n255 0 0\n0 0 0\n0 0 0");
    for flags in ["", "--invert", "--legend else=0", "--walls-nodata wall --walls"] {
        assert_eq!(least(&file, flags), "null");
    }
    assert_eq!(least(&file, "--start 0,1 --invert"), "5");
    assert_eq!(least(&file.replace('0', "1"), "--start 0,1 --invert-walls --walls-nodata wall --walls"), "1");
    assert_eq!(least(&file.replace('0', "1"), "--invert-walls --walls-nodata wall --walls"), "null");
}

#[test]
fn rows_may_wrap_but_the_size_is_checked() {
    assert_eq!(least(&format!("{HEADER}0 1\n1\n0 1\n1\n0 0\n1"), ""), "2");
    let solve = |cells| Folder::new().pipe(format!("{HEADER}{cells}"), "solve -");
    solve("0 0 0\n0 0 0").assert_fails(1, "declares 3 rows of 3, but the file has 2 rows");
    solve("0 0 0\n0 0 0\n0 0 0\n0").assert_fails(1, "line 9: found more than the 3 rows");
    assert_eq!(least(&format!("{HEADER}0 1 1 0\n1 1 0 0\n1"), ""), "2");
    Folder::new().pipe("ncols 2\nnrows 3\n0 0 0\n0 0 0", "solve -").assert_fails(1, "swap ncols and nrows");
    solve("0 0 0\n0 x 0\n0 0 0").assert_fails(1, "line 7: found 'x' at row 1, column 1");
}

#[test]
fn no_data_in_the_walls_must_be_explained_where_it_makes_a_difference() {
    let folder = Folder::new();
    folder.write("fence", format!("{HEADER}-9999 1 -9999\n-9999 1 0\n0 0 0")).write("lines", r#"{"goal":[0,2]}"#);
    folder
        .write("costs", format!("{HEADER}1 1 1\n1 1 1\n1 1 1"))
        .write("clipped", format!("{HEADER}nan 1 nan\nnan 1 1\n1 1 1"));
    for command in [
        "solve costs --damage --goal 0,2 --json",
        "batch lines --grid costs --damage",
        "solve --json --goal 0,2",
        "batch lines",
    ] {
        folder.run(&format!("{command} --walls fence")).assert_fails(1, "--walls-nodata");
        assert_eq!(folder.run(&format!("{command} --walls fence --walls-nodata wall")).least(), "null");
        let least = folder.run(&format!("{command} --walls fence --walls-nodata open")).least();
        assert_eq!(least, if command.contains("costs") { "8" } else { "1" });
    }
    assert_eq!(folder.run("solve clipped --damage --start 2,0 --json --walls fence").least(), "4");
    assert_eq!(folder.run("solve --walls fence --walls-nodata open --invert-walls --goal 0,2 --json").least(), "1");
}

#[test]
fn layers_of_different_places_are_refused() {
    let folder = Folder::new();
    folder.write("grid", format!("{HEADER}0 0 0\n0 0 0\n0 0 0"));
    let solve = |place: &str| {
        folder
            .write("walls", format!("ncols 3\nnrows 3\n{place}\n0 0 0\n0 0 0\n0 0 0"))
            .run("solve grid --walls walls --json")
    };
    for same in
        ["xllcorner -4.5\nyllcorner -12.25\ncellsize 10", "xllcenter 0.5001\nyllcenter -7,25\ndx 10\ndy 10.00001", ""]
    {
        assert_eq!(solve(same).least(), "1");
    }
    solve("xllcorner 0.5\nyllcorner -7.25\ncellsize 10")
        .assert_fails(1, "at 0.5, -7.25, and the grid's at -4.5, -12.25");
    solve("xllcorner -4.5\nyllcorner -12.25\ncellsize 30").assert_fails(1, "are 30 by 30, and the grid's 10 by 10");
}

#[test]
fn oblong_cells_need_their_size_by_distance() {
    let folder = Folder::new();
    folder
        .write("in", "ncols 2\nnrows 2\ndx 4\ndy 3\n1 1\n1 1")
        .write("lines", "{\"goal\":[0,1],\"cell_size\":[3,4]}\n{}");
    assert_eq!(folder.run("solve in --damage --json").least(), "4");
    let by_distance = "--damage --metric distance --moves 8";
    folder.run(&format!("solve in {by_distance}")).assert_fails(1, "--cell-size 3,4");
    assert_eq!(folder.run(&format!("solve in {by_distance} --json --cell-size 3,4")).least(), "6");
    assert_eq!(folder.run(&format!("solve in {by_distance} --json --cell-size 10")).least(), "15");
    let stopped = folder.run(&format!("batch lines --grid in {by_distance}"));
    stopped.assert_fails(1, "stopped at line 2: the raster's cells are 3 high and 4 wide");
    assert_eq!(stopped.out.lines().count(), 1);
    assert_eq!(folder.run(&format!("batch lines --grid in {by_distance} --cell-size 6,8")).least(), "5 11");
    folder.run("solve in --cell-size 3,4").assert_fails(2, "--metric distance");
    folder.run("solve in --metric distance --cell-size 0").assert_fails(2, "from 1e-9 to 1e9");
}

#[test]
fn a_field_keeps_only_a_mark_for_no_data_that_is_finite_and_negative() {
    for (mark, written) in
        [("-nan", "-9999"), ("-inf", "-9999"), ("-0.0", "-9999"), ("255", "-9999"), ("-3.4e38", "-3.4e38")]
    {
        let folder = Folder::new();
        folder
            .pipe(format!("ncols 2\nnrows 1\nNODATA_value {mark}\n{mark} 1"), "solve - --damage-field out.asc")
            .quiet();
        assert_eq!(
            folder.read("out.asc"),
            format!("ncols 2\nnrows 1\nNODATA_value {written}\n{written} 1.0\n").as_bytes()
        );
    }
    Folder::new().pipe("ncols 2.9999999\nnrows 1\n0 0 0", "solve -").assert_fails(1, "expected a whole number");
}
