//! `--next-steps`, `--nearest-goal` and `--max-damage`.

use crate::Folder;
use crate::support::server::Server;

const RASTER: &str = "ncols 5\nnrows 2\n0 0 0 -9999 0\n0 1 0 -9999 0";

#[test]
fn a_flow_is_written_in_each_format_here_and_through_a_server() {
    let (folder, server) = (Folder::new(), Server::start(&[]));
    for place in [String::new(), format!("--server {}", server.url())] {
        let solve = |flags: &str| folder.pipe(RASTER, &format!("solve - {flags} {place}")).quiet();
        let goals = "--goal 0,4 --goal 0,1 --next-steps steps --nearest-goal";
        assert_eq!(solve(&format!("{goals} out.csv")), "There is a route from 8 of 10 cells.\n");
        assert_eq!(folder.read("steps"), b"R5L#5\nUUU#U\n");
        assert_eq!(folder.read("out.csv"), b"1,1,1,,0\n1,1,1,,0\n");
        solve(&format!("{goals} out.asc"));
        assert!(folder.read("out.asc").ends_with(b"NODATA_value -9999\n1 1 1 -9999 0\n1 1 1 -9999 0\n"));
        solve("--nearest-goal out.npy");
        assert!(folder.read("out.npy").ends_with(&[-1, -1, -1, -1, 0].map(i32::to_le_bytes).concat().repeat(2)));

        solve(&format!("{goals} out.png"));
        let picture = image::load_from_memory(&folder.read("out.png")).unwrap().into_rgb8();
        let [first, third, wall, fifth] = [0, 2, 3, 4].map(|column| picture[(64 * column + 8, 120)]);
        assert!(first == third && first != fifth && ![first, fifth].contains(&wall));
    }
    folder.write("in", RASTER).run("solve in --next-steps in").assert_fails(2, "also an input");
}

#[test]
fn a_goal_on_a_wall_gets_a_note() {
    let folder = Folder::new();
    for command in ["solve in --json", "batch lines --grid in"] {
        let ran = folder.write("in", RASTER).write("lines", "{}").run(&format!("{command} --goal 1,3 --goal 1,2"));
        assert_eq!((&*ran.least(), &*ran.err), ("1", "note: the goal 1,3 is a wall, so no walk ends there\n"));
    }
}

#[test]
fn a_reach_may_be_bounded_by_damage() {
    let solve = |flags: &str| Folder::new().pipe("111/111", &format!("solve - --moves 8 --metric distance {flags}"));
    assert_eq!(solve("--reach --max-damage 1.5").quiet(), "A damage of 1.5 reaches 4 cells.\n");
    assert_eq!(solve("--reach --max-damage 1 --health 9").quiet(), "A damage of 1 reaches 3 cells.\n");
    solve("--max-damage 1").assert_fails(2, "--reach");
    solve("--reach --max-damage -1").assert_fails(2, "0 or more");
}
