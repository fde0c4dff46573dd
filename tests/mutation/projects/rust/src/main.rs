//! Prints the cost of crossing the grid whose rows are its arguments.

use std::process::ExitCode;

use routes::grid::Grid;
use routes::search::cheapest;

fn describe(grid: &Grid) -> String {
    match cheapest(grid, grid.corner()) {
        Some(cost) => cost.to_string(),
        None => "no route".into(),
    }
}

fn main() -> ExitCode {
    let rows = Vec::from_iter(std::env::args().skip(1));
    match Grid::parse(&rows.join("\n")) {
        Ok(grid) => print!("{}", describe(&grid)),
        Err(error) => {
            print!("{error}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
