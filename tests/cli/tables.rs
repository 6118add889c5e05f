//! Tables in which something could be cells or not: each is read in its one way, or refused with a step that works.

use crate::{Folder, assert_refused, least};

#[test]
fn what_could_be_labels_or_cells_needs_the_flag() {
    let cases = [
        ("0,1,2\n7,7,0", "--threshold 4", "columns", "1", "3"),
        ("1 2 3\n2 0 0", "--legend 0=0,else=1", "columns", "3", "2"),
        ("1,0\n2,0\n3,9", "--threshold 1", "rows", "3", "2"),
        ("2 2\n9 9\n9 9", "--damage", "columns", "23", "28"),
        ("x,y\n0,0", "--legend 0=0,else=3", "columns", "4", "1"),
        ("low,0\nhigh,0", "--legend 0=0,else=3", "rows", "4", "1"),
        ("x,0\ny,0", "--legend 0=0,else=3", "rows", "4", "1"),
        ("a,b\n1,5,0\n2,5,0", "--damage", "rows", "7", "6"),
    ];
    for (file, flags, labels, as_cells, as_labels) in cases {
        assert_refused(file, flags, "(say which with --labels");
        assert_eq!(least(file, &format!("{flags} --labels none")), as_cells, "{file}");
        assert_eq!(least(file, &format!("{flags} --labels {labels}")), as_labels, "{file}");
    }
    assert_refused("id,a,b\n0,0,1\n0,1,1", "", "(say which with --labels");
    assert_refused(",2,5,9\n1,1,1,1\n4,1,1,1", "--damage", "found an empty cell at row 0, column 0");
}

#[test]
fn what_can_be_read_in_only_one_way_needs_no_flag() {
    let cases = [
        ("1\n1", "", "3"),
        ("1 1\n1 1", "", "4"),
        ("0,1\n1,1", "", "3"),
        ("0,1,2\n0,1,1", "", "3"),
        ("000\n001\n002", "--damage", "3"),
        ("Maze\n0110", "", "3"),
        ("a,b\n1,0,1\n2,1,1", "", "3"),
        ("Level one\n0,7", "--legend 0=0,else=4", "5"),
        (",0,1,2\n0,9,7,7", "--legend 9=0,else=4", "9"),
        ("x,x\nx,0", "--legend 0=0,else=4", "9"),
        ("\n\n01\n\n11\n\n10\n", "", "3"),
        ("0;2,5\n0,5;1", "--threshold 1", "2"),
    ];
    for (file, flags, expected) in cases {
        assert_eq!(least(file, flags), expected, "{file}");
    }
}

#[test]
fn a_line_with_some_cells_in_it_is_no_title() {
    for first in ["lava,lava,0", "lava,lava,lava", "lava,1", "NA,NA,NA", "0 1 1", "#,ice,fire"] {
        assert_refused(format!("{first}\n0,0,1\n0,0,0"), "", "line 1: found");
    }
    for first in ["SxxG", "WWWW", "....", "01x"] {
        assert_refused(format!("{first}\n0010\n0000"), "", "line 1: found");
    }
    assert_eq!(least("lava,lava,0\n0,1,1", "--labels columns"), "3");
}

#[test]
fn a_blank_line_may_part_two_grids() {
    assert_refused("0 1\n0 0\n\n1 1\n1 0", "", "line 3: found a blank line between rows");
    assert_refused("\n01\n\n\n00\n11", "", "line 3: found a blank line between rows");
    assert_refused("S.\n..\n\n.G", "--legend S=start,G=goal,.=0", "line 3: found a blank line between rows");
    assert_refused("a,b,c\n0,1,\n0,0,", "", "line 1: found labels for 3 columns, but cells in only 2");
    assert_refused("0,1\n,\n0,0", "", "line 2: found a row of empty cells");
}

#[test]
fn one_number_on_each_line_of_a_csv_may_be_a_column() {
    let solve = |name: &str, file: &str, flags: &str| {
        Folder::new().write(name, file).run(&format!("solve {name} --json {flags}"))
    };
    for (name, flags) in [("a.csv", "--damage"), ("a.TSV", "--threshold 20"), ("a.csv", "--legend else=1")] {
        solve(name, "12\n34", flags).assert_fails(1, "(for a column, end each line with a comma; for digits, name the");
    }
    assert_eq!(solve("a.csv", "12,\n34,", "--damage").least(), "47");
    assert_eq!(solve("a.txt", "12\n34", "--damage").least(), "8");
    assert_eq!(solve("a.csv", "12\n3\n200", "--damage").least(), "216");
    assert_eq!(solve("a.csv", "02\n34", "--damage").least(), "7");
    assert_eq!(solve("a.csv", "11\n10", "").least(), "3");
    assert_refused("10,20\n30", "--damage", "line 2: found 1 cells in row 1");
}

#[test]
fn only_nan_in_a_legend_matches_a_gap() {
    for gap in ["nan", "NA", "null", "None", "N/A"] {
        assert_refused(format!("0,{gap},0"), "--legend else=1", "(use --legend 'nan=wall,…')");
        assert_eq!(least(format!("0,{gap},0"), "--legend nan=wall,else=1"), "null");
    }
    assert_eq!(least("2 inf\n1 1", "--damage"), "5");
    assert_refused("2 1e999\n1 1", "--damage", "found '1e999'");
}
