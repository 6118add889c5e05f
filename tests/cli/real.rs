//! Fractions, `--metric` and `--damage-field`.

use crate::support::server::Server;
use crate::{Folder, assert_refused, least};

const HEADER: &str = "ncols 3\r\nnrows 2\r\nxllcorner 500000.25\r\nyllcorner -7\r\ncellsize 30\r\n";

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn a_real_valued_answer_has_its_damage_here_and_through_a_server() {
    let (folder, server) = (Folder::new(), Server::start(&[]));
    for place in [String::new(), format!("--server {}", server.url())] {
        let solve = |file: &str, flags: &str| folder.pipe(file, &format!("solve - {flags} {place}")).quiet();
        assert_eq!(
            solve("0.5,300,0.25", "--damage --json"),
            "{\"min_health\":301,\"no_route\":false,\"damage\":300.75}\n"
        );
        assert_eq!(solve("1.0,2.0", "--damage --json"), "{\"min_health\":4,\"no_route\":false}\n");
        assert_eq!(
            solve("22\n22", "--damage --moves 8 --metric distance --path"),
            "The least damage is 2.828427, which takes a health of 3.\nPath: 3\n"
        );
        assert_eq!(
            solve(".~#", "--legend .=0.25,~=1e3 --closest --json"),
            "{\"min_health\":null,\"no_route\":true,\"damage\":1000.25,\"path\":\"R\",\"path_end\":[0,1]}\n"
        );
    }
}

#[test]
fn decimal_marks_are_read_where_the_file_shows_them_to_be_decimal() {
    for file in
        ["1.125,2.875\n", "1,125;2,5;0,375\n", "1.125;2.875\n", "1,125\t2\t0,875\n", "1.125e0 2.875", "1.125\n2.875\n"]
    {
        assert_eq!(least(file, "--damage"), "5", "{file}");
    }
    assert_refused("\"1,500\",20", "--damage", "whose comma may be decimal or group thousands");
    assert_refused("1,500;20", "--damage", "whose comma may be decimal or group thousands");
    assert_refused("1.500;20", "--damage", "whose point may be decimal or group thousands");
    assert_refused("0,5\t1.234", "--damage", "whose point may be decimal or group thousands");
    assert_refused("1.500;2,5", "--damage", "whose point may be decimal or group thousands");
}

#[test]
fn a_damage_field_is_written_in_each_format() {
    let folder = Folder::new();
    folder.write("in.asc", format!("{HEADER}NODATA_value -1\r\n-1 0.5 1\r\n3e9 2 0.25\r\n"));
    for name in ["out.asc", "out.csv", "out.npy", "out.png"] {
        let words = folder.run(&format!("solve in.asc --damage --damage-field {name}")).quiet();
        assert_eq!(words, "There is a route from 5 of 6 cells. The least damage is at most 3000000000.0.\n");
    }
    let header = HEADER.replace('\r', "");
    assert_eq!(text(&folder, "out.asc"), format!("{header}NODATA_value -1\n-1 1.75 1.25\n3000000002.25 2.25 0.25\n"));
    assert_eq!(text(&folder, "out.csv"), ",1.75,1.25\n3000000002.25,2.25,0.25\n");
    let array = npyz::NpyFile::new(&folder.read("out.npy")[..]).map(|array| array.into_vec::<f64>().unwrap());
    assert_eq!(array.unwrap(), [f64::INFINITY, 1.75, 1.25, 3_000_000_002.25, 2.25, 0.25]);
    assert!(image::load_from_memory(&folder.read("out.png")).unwrap().width() > 100);
}

#[test]
fn a_raster_never_marks_a_gap_by_a_number_that_its_field_could_hold() {
    let folder = Folder::new();
    folder.write("in", format!("{HEADER}nodata_value 0\n0 1 1\n1 1 1\n"));
    folder.run("solve in --damage --metric distance --damage-field damage.asc --field health.asc").quiet();
    assert!(text(&folder, "damage.asc").ends_with("cellsize 30\nNODATA_value -9999\n-9999 2.0 1.0\n2.0 1.0 0.0\n"));
    assert!(text(&folder, "health.asc").ends_with("NODATA_value -9999\n-9999 3 2\n3 2 1\n"));
    folder.pipe("0", "solve - --damage-field out.asc").assert_fails(2, "which is no raster");
    folder.run("solve in --field same.csv --damage-field ./same.csv").assert_fails(2, "is also --field");
}

#[test]
fn a_field_alone_is_no_failure_if_the_default_start_is_a_wall() {
    let solve = |file: &str, flags: &str| Folder::new().pipe(file, &format!("solve - --field out.csv {flags}")).quiet();
    assert_eq!(solve("#10", ""), "There is a route from 2 of 3 cells. The least health is at most 2.\n");
    let folder = Folder::new();
    folder.write("out.csv", "good").pipe("01#", "solve - --damage-field out.csv").assert_fails(2, "give --goal");
    folder
        .pipe("#10", "solve - --field out.csv --reach --health 1 --free-start")
        .assert_fails(2, "goal (0,0) is a wall");
    assert_eq!(text(&folder, "out.csv"), "good");
    assert_eq!(solve("#1#", "--goal 0,2"), "No route: the goal (0,2) is a wall. Move it with --goal.\n");
    assert!(solve("#10", "--path").starts_with("No route: the start (0,0) is a wall."));
}

#[test]
fn a_batch_of_real_costs_resumes_at_any_byte_and_minds_the_fractions() {
    let lines = [
        r#"{"grid":[[0.1,0.7],[0.3,1e-9]],"metric":"distance","moves":8}"#,
        r#"{"grid":[[1,2]]}"#,
        r#"{"grid":[[0.25,0.5]],"walls":[[0,1]],"closest":true}"#,
        r#"{"grid":[[0.25]],"walls":[[1]],"metric":"Distance"}"#,
    ];
    let (folder, resume) = (Folder::new(), "batch in --damage --path --output out --resume");
    assert_eq!(folder.write("in", lines.join("\n")).run(resume).status, 0);
    let whole = text(&folder, "out");
    assert!(whole.ends_with("{\"min_health\":null,\"no_route\":true,\"damage\":null,\"path\":null}\n"), "{whole}");
    for cut in (0..whole.len()).step_by(3).chain([whole.len()]) {
        assert_eq!((folder.write("out", &whole[..cut]).run(resume).status, text(&folder, "out")), (0, whole.clone()));
    }
    folder
        .write("in", lines.join("\n").replace("0.1,", "0.11,"))
        .run(resume)
        .assert_fails(1, "another damage for line 1");
    folder.pipe(r#"{"grid":"0","metric":"miles"}"#, "solve -").assert_fails(1, "expected \"cells\" or \"distance\"");
}

#[test]
fn an_earlier_releases_error_for_a_fraction_is_kept() {
    let (folder, error) = (Folder::new(), "{\"error\":{\"line\":1,\"message\":\"found 0.5\"}}\n");
    folder.write("in", "{\"grid\":[[0.5]]}\n{\"grid\":[[2]]}\n").write("out", error);
    folder.run("batch in --damage --output out --resume").assert_fails(1, "1 of 2");
    assert_eq!(text(&folder, "out"), format!("{error}{{\"min_health\":3,\"no_route\":false}}\n"));
}

#[test]
fn a_huge_cost_has_the_health_that_follows_from_it() {
    let (folder, server) = (Folder::new(), Server::start(&[]));
    for place in [String::new(), format!("--server {}", server.url())] {
        let solve = |file: &str, flags: &str| folder.pipe(file, &format!("solve - --damage {flags} {place}"));
        assert_eq!(
            solve("1,1e10,1", "--path --health 4294967295 --json").quiet(),
            "{\"survivable\":false,\"min_health\":10000000003,\"no_route\":false,\"damage\":10000000002.0,\"path\":\"RR\"}\n"
        );
        assert!(solve("1,1e10,1", "--health 10000000003").quiet().starts_with("Survivable"));
        assert!(solve("0,1e30", "").quiet().contains("a health of 1000000015047466219876688855041."));
        solve("1,1e10,1", "--field out.npy").assert_fails(1, "ask for the damage field");
        solve("1,1e10,1", "--reach --health 20000000000").assert_fails(1, "ask for the damage field");
        assert!(solve("0.9,0.1", "--health 1").quiet().starts_with("Not survivable"));
    }
}

#[test]
fn a_huge_whole_damage_is_told_with_all_its_digits() {
    let words = Folder::new().pipe("1 1e10 1", "solve - --damage").quiet();
    assert_eq!(words, "The least damage is 10000000002, which takes a health of 10000000003.\n");
}
