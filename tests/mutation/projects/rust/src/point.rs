use std::ops::Add;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

pub const fn at(x: i32, y: i32) -> Point {
    Point { x, y }
}

const fn turned(point: Point) -> Point {
    let x = 0 - point.y;
    at(x, point.x)
}

const EAST: Point = at(1, 0);
pub const STEPS: [Point; 4] = [EAST, turned(EAST), at(-1, 0), at(0, -1)];

impl Point {
    /// ```
    /// use routes::point::at;
    /// assert_eq!(at(1, 1).distance(at(4, -1)), 5);
    /// ```
    #[inline]
    pub fn distance(self, other: Self) -> i32 {
        let across = (self.x - other.x).abs();
        let down = (self.y - other.y).abs();
        across + down
    }

    pub fn touches(self, other: Self) -> bool {
        if cfg!(feature = "diagonals") && self.x != other.x && self.y != other.y {
            return self.distance(other) == 2;
        }
        self.distance(other) == 1
    }
}

impl Add for Point {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.x += other.x;
        self.y += other.y;
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(at(1, 2) + at(3, -5), at(4, -3));
    }

    #[test]
    fn steps_south_second() {
        assert_eq!((STEPS[1].x, STEPS[1].y), (0, 1));
    }

    #[test]
    fn touches_diagonally() {
        assert!(at(0, 0).touches(at(1, 1)));
        assert!(at(0, 0).touches(at(0, 1)));
        assert!(!at(0, 0).touches(at(2, 0)));
    }

    #[test]
    fn orders_by_column() {
        assert!(at(0, 9) < at(1, 0));
    }

    #[test]
    fn is_small() {
        assert_eq!(size_of::<Point>(), 8);
    }
}
