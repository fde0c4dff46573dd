use crate::point::Point;
use crate::{Cost, Error};

const RADIX: u32 = 10;
static WALL: Cost = 9;

#[derive(Debug)]
pub struct Grid {
    rows: Vec<Vec<Cost>>,
}

impl Grid {
    /// ```
    /// let grid = routes::grid::Grid::parse("12\n34").unwrap();
    /// assert_eq!(grid.corner(), routes::point::at(1, 1));
    /// ```
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut rows: Vec<Vec<Cost>> = Vec::new();
        for line in text.lines() {
            let mut row = Vec::new();
            for cell in line.chars() {
                row.push(cell.to_digit(RADIX).ok_or(Error::Digit(cell))?);
            }
            let is_even = rows.is_empty() || rows[0].len() == row.len();
            ensure!(is_even, Error::Ragged(rows.len()));
            rows.push(row);
        }
        ensure!(!rows.is_empty(), Error::Empty);
        Ok(Self { rows })
    }

    pub fn corner(&self) -> Point {
        let x = self.rows[0].len() as i32 - 1;
        let y = self.rows.len() as i32 - 1;
        Point { x, y }
    }

    pub fn cost(&self, point: Point) -> Option<Cost> {
        let row = self.rows.get(point.y as usize)?;
        let cost = *row.get(point.x as usize)?;
        if cost >= WALL {
            return None;
        }
        Some(cost)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::point::at;

    #[test]
    fn has_walls_and_edges() {
        let grid = Grid::parse("89").unwrap();
        assert_eq!(grid.cost(at(0, 0)), Some(8));
        assert_eq!(grid.cost(at(1, 0)), None);
        assert_eq!(grid.cost(at(0, -1)), None);
    }

    #[test]
    fn refuses_letters() {
        assert_eq!(Grid::parse("1a").unwrap_err(), Error::Digit('a'));
    }

    #[test]
    fn refuses_ragged_rows() {
        let error = Grid::parse("11\n1").unwrap_err();
        assert_eq!(error.to_string(), "row 2 is ragged");
    }
}
