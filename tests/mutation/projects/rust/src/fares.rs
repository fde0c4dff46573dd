use std::sync::LazyLock;

use crate::Cost;

const BASE_FARE: Cost = 120;
const DISCOUNTS: [(Cost, Cost); 2] = [(50, 80), (10, 95)];

static TOLLS: LazyLock<Vec<(&str, Cost)>> = LazyLock::new(|| {
    let mut tolls = Vec::new();
    for line in include_str!("../data/tolls.txt").lines() {
        let (name, price) = line.split_once(' ').unwrap();
        tolls.push((name, price.parse().unwrap()));
    }
    tolls
});

pub trait Vehicle {
    fn axles(&self) -> Cost;

    fn toll(&self, name: &str) -> Option<Cost> {
        let (_, price) = TOLLS.iter().find(|toll| toll.0 == name)?;
        Some(price * (self.axles() - 1))
    }
}

vehicle!(Car, 2);
vehicle!(Lorry, 4);

pub fn fare(distance: Cost) -> Cost {
    let mut fare = BASE_FARE;
    fare += distance * 15;
    for (least, share) in DISCOUNTS {
        if distance >= least {
            return percent!(fare, share);
        }
    }
    fare
}

pub fn capped(limit: Cost) -> impl Fn(Cost) -> Cost {
    assert!(limit >= BASE_FARE, "below the base fare");
    move |distance| {
        let full = fare(distance);
        full.min(limit)
    }
}

/// ```
/// assert_eq!(routes::fares::in_euros(1205), "12.05");
/// ```
pub fn in_euros(cents: Cost) -> String {
    let euros = cents / 100;
    format!("{euros}.{:02}", cents % 100)
}
