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
    for flags in ["", "--invert", "--legend else=0", "--walls"] {
        assert_eq!(least(&file, flags), "null");
    }
    assert_eq!(least(&file, "--start 0,1 --invert"), "5");
    assert_eq!(least(&file.replace('0', "1"), "--start 0,1 --invert-walls --walls"), "1");
    assert_eq!(least(&file.replace('0', "1"), "--invert-walls --walls"), "null");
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
