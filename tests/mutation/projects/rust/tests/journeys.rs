use std::process::Command;

use routes::fares::{Car, Lorry, Vehicle, capped, fare};
use routes::grid::Grid;
use routes::point::at;
use routes::search::{cheapest, nearer};

fn shortest(rows: &[&str]) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shortest"));
    let output = command.args(rows).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    (output.status.code(), text)
}

#[test]
fn crosses_the_maze() {
    let text = std::fs::read_to_string("data/maze.txt").unwrap();
    let grid = Grid::parse(&text).unwrap();
    assert_eq!(cheapest(&grid, grid.corner()), Some(5));
}

#[test]
fn goes_round_hills() {
    let grid = Grid::parse("181\n111").unwrap();
    assert_eq!(cheapest(&grid, at(2, 0)), Some(4));
}

#[test]
fn compares_on_threads() {
    let grid = Grid::parse("15\n21").unwrap();
    assert_eq!(nearer(&grid, at(1, 0), at(1, 1)), at(1, 1));
    assert_eq!(nearer(&grid, at(0, 1), at(7, 7)), at(0, 1));
}

#[test]
fn charges_by_distance() {
    assert_eq!(fare(2), 150);
}

#[test]
fn gives_discounts() {
    assert_eq!((fare(10), fare(50)), (257, 696));
}

#[test]
fn caps_fares() {
    let fare = capped(200);
    assert_eq!((fare(1), fare(9)), (135, 200));
}

#[test]
#[should_panic(expected = "below the base fare")]
fn refuses_low_caps() {
    let _ = capped(119);
}

#[test]
fn tolls_cars() {
    assert_eq!(Car.toll("bridge"), Some(250));
    assert_eq!(Car.toll("ferry"), None);
}

#[test]
fn tolls_lorries() {
    let vehicle: &dyn Vehicle = &Lorry;
    assert_eq!(vehicle.toll("tunnel"), Some(1425));
}

#[test]
fn knows_its_version() {
    assert_eq!(routes::VERSION, "1.2.0");
}

#[test]
fn child_prints_a_cost() {
    assert_eq!(shortest(&["12", "53"]), (Some(0), "5".into()));
}

#[test]
fn child_finds_no_route() {
    assert_eq!(shortest(&["191"]), (Some(0), "no route".into()));
}

#[test]
fn child_refuses_nothing() {
    assert_eq!(shortest(&[]), (Some(2), "no rows".into()));
}
