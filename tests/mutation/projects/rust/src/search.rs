use std::thread;

use crate::Cost;
use crate::grid::Grid;
use crate::heap::Heap;
use crate::point::{Point, STEPS};

pub fn cheapest(grid: &Grid, goal: Point) -> Option<Cost> {
    let mut seen = Vec::new();
    let mut open = Heap::default();
    open.push((0, Point::default()));
    while let Some((spent, point)) = open.pop() {
        if point == goal {
            return Some(spent);
        }
        if seen.contains(&point) {
            continue;
        }
        seen.push(point);
        for step in STEPS {
            if let Some(cost) = grid.cost(point + step) {
                open.push((spent + cost, point + step));
            }
        }
    }
    None
}

/// Searches for both goals at once.
pub fn nearer(grid: &Grid, first: Point, second: Point) -> Point {
    let cost = |goal| {
        let found = cheapest(grid, goal);
        found.unwrap_or(Cost::MAX)
    };
    thread::scope(|scope| {
        let other = scope.spawn(|| cost(second));
        if cost(first) <= other.join().unwrap() {
            return first;
        }
        second
    })
}
