//! The sketch that a terminal gets.

use std::io::Read;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::Folder;

fn on_terminal(file: &str, no_color: &str) -> String {
    let controller = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&controller).and_then(|()| unlockpt(&controller)).unwrap();
    let name = ptsname(&controller, Vec::new()).unwrap().into_string().unwrap();
    let terminal = std::fs::File::options().write(true).open(name).unwrap();
    tcsetwinsize(&terminal, Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    let folder = Folder::new();
    let environment = [("NO_COLOR", no_color), ("TERM", "xterm")];
    assert!(
        folder
            .write("level", file)
            .command("solve level")
            .envs(environment)
            .stdout(terminal)
            .status()
            .unwrap()
            .success()
    );
    let mut shown = Vec::new();
    // Reading ends in an error once the other side is closed.
    drop(std::fs::File::from(controller).read_to_end(&mut shown));
    String::from_utf8(shown).unwrap().replace('\r', "")
}

#[test]
fn a_terminal_gets_a_sketch_if_it_fits_and_colour_unless_told_otherwise() {
    assert!(on_terminal("0#1/010", "1").starts_with("S ##x \n> >!G \nS start"));
    assert!(on_terminal("0#1/010", "").contains('\u{1b}'));
    assert_eq!(on_terminal(&"0".repeat(41), ""), "The least health that it takes is 1.\n");
}
