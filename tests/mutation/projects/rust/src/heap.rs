/// Gives the least item first.
#[derive(Default)]
pub struct Heap<T> {
    items: Vec<T>,
}

impl<T: PartialOrd> Heap<T> {
    pub fn push(&mut self, item: T) {
        let mut at = self.items.len();
        self.items.push(item);
        while at > 0 && self.items[at] < self.items[(at - 1) / 2] {
            self.items.swap(at, (at - 1) / 2);
            at = (at - 1) / 2;
        }
    }

    pub fn pop(&mut self) -> Option<T> {
        if self.items.is_empty() {
            return None;
        }
        let least = self.items.swap_remove(0);
        self.sink(0);
        Some(least)
    }

    fn sink(&mut self, at: usize) {
        let mut least = at;
        for child in [2 * at + 1, 2 * at + 2] {
            if child < self.items.len() && self.items[child] < self.items[least] {
                least = child;
            }
        }
        if least != at {
            self.items.swap(at, least);
            self.sink(least);
        }
    }

    /// No program instantiates this.
    pub fn has_one(&self) -> bool {
        self.items.len() == 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorts_numbers() {
        let mut heap = Heap::default();
        for number in [5, 1, 4, 2, 6, 3] {
            heap.push(number);
        }
        for number in 1..=6 {
            assert_eq!(heap.pop(), Some(number));
        }
    }

    #[test]
    fn starts_empty() {
        assert_eq!(Heap::<char>::default().pop(), None);
    }
}
