//! Parses, groups, joins and prints a list of orders, through generic code from other crates.
//! `orders THREADS ROUNDS` does the same work on every thread and prints a checksum.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde_json::{Value, json};

/// A map with a fixed hash function, so that counts repeat from run to run.
type Map<K, V> = IndexMap<K, V, FxBuildHasher>;

struct Order {
    customer: String,
    day: u64,
    items: Vec<u64>,
}

fn document() -> String {
    let mut state = 1_u64;
    let mut random = move |limit: u64| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 33) % limit
    };
    let orders = (0..1500).map(|_| {
        json!({
            "customer": format!("customer-{}", random(300)),
            "day": random(365),
            "items": (0..2 + random(14)).map(|_| random(200)).collect_vec(),
        })
    });
    Value::from_iter(orders).to_string()
}

fn order(value: &Value) -> Option<Order> {
    let items = value["items"].as_array()?.iter();
    Some(Order {
        customer: value["customer"].as_str()?.to_owned(),
        day: value["day"].as_u64()?,
        items: items.filter_map(Value::as_u64).sorted().dedup().collect(),
    })
}

fn report(text: &str) -> usize {
    let parsed: Vec<Value> = serde_json::from_str(text).expect("the document is valid");
    let orders = parsed.iter().filter_map(order).collect_vec();

    let mut bought_together: Map<(u64, u64), u64> = Map::default();
    let mut by_customer: Map<&str, Vec<&Order>> = Map::default();
    for order in &orders {
        by_customer.entry(&order.customer).or_default().push(order);
        for pair in order.items.iter().copied().tuple_combinations() {
            *bought_together.entry(pair).or_default() += 1;
        }
    }

    let favourites = bought_together.iter().k_largest_by_key(50, |(_, n)| **n);
    let customers = by_customer.iter().map(|(name, orders)| {
        let days = orders.iter().map(|order| order.day).sorted();
        let longest_gap = days.tuple_windows().map(|(a, b)| b - a).max();
        let items = orders.iter().map(|order| &order.items).kmerge();
        let repeats = items.dedup_with_count().filter(|(n, _)| *n > 1);
        json!({ "name": name, "gap": longest_gap, "repeats": repeats.collect_vec() })
    });
    let report = json!({
        "favourites": favourites.collect_vec(),
        "customers": customers.collect_vec(),
    });
    report.to_string().len()
}

fn job(rounds: usize) -> usize {
    (0..rounds * 4).map(|_| report(&document())).sum()
}

fn main() {
    let numbers = std::env::args().skip(1).filter_map(|arg| arg.parse().ok());
    let (threads, rounds) = numbers
        .collect_tuple()
        .expect("usage: orders THREADS ROUNDS");
    let others = (1..threads).map(|_| std::thread::spawn(move || job(rounds)));
    let others = others.collect_vec();
    let mut checksum = job(rounds);
    for thread in others {
        checksum += thread.join().expect("the job does not panic");
    }
    println!("{checksum}");
}
