//! Each piece's count, and the places at which control was lost or gained.

use crate::decode::{Body, Table};

pub(super) struct Flow<'a> {
    pub table: &'a Table,
    /// By piece.
    pub counts: Vec<i64>,
    pub breaks: Vec<Break>,
}

/// A place that control has left more or less often than it came there: a call that did not return once,
/// code that was killed or that faulted, or the start of an exception's handler.
pub(super) struct Break {
    /// The piece at whose end it is, or for a handler at whose start.
    pub piece: usize,
    pub is_at_start: bool,
    /// Negative if control was gained, as after a `fork`.
    pub lost: i64,
}

impl<'a> Flow<'a> {
    /// `counters` has one for each piece that is counted.
    pub fn new(table: &'a Table, counters: &[u64]) -> Self {
        let mut counters = counters.iter();
        let mut counts = vec![0_i64; table.pieces.len()];
        for (index, piece) in table.pieces.iter().enumerate() {
            if piece.is_counted {
                counts[index] = counters.next().map_or(0, |&count| count as i64);
            }
            for next in table
                .successors(index)
                .filter(|&it| !table.pieces[it].is_counted)
            {
                counts[next] = counts[next].wrapping_add(counts[index]);
            }
        }
        let has_run = counts.iter().any(|&count| count != 0);
        let breaks = if has_run {
            breaks(table, &counts)
        } else {
            Vec::new()
        };
        Self {
            table,
            counts,
            breaks,
        }
    }

    /// What these pieces have added to the counters that `body` refers to.
    pub fn function_counters(&self, body: &Body) -> Vec<u64> {
        counters_of(self.table, body, &self.counts)
    }
}

/// The function's counters, if its pieces have these counts.
pub(super) fn counters_of(table: &Table, body: &Body, counts: &[i64]) -> Vec<u64> {
    let mut counters = vec![0_u64; body.counters as usize];
    for (piece, &count) in counts.iter().enumerate() {
        for index in table
            .increments(piece)
            .filter(|&it| it < body.counters as usize)
        {
            counters[index] = counters[index].wrapping_add_signed(count);
        }
    }
    counters
}

/// No branch has a counter. But the ends and starts of pieces that branches connect form a *junction*, and
/// all that runs into one must run out of it.
fn breaks(table: &Table, counts: &[i64]) -> Vec<Break> {
    // Each piece's end, and then each one's start. A junction is known by the first of its members.
    let pieces = counts.len();
    let mut leaders = Vec::from_iter(0..2 * pieces);
    let find = |leaders: &mut [usize], mut member: usize| {
        while leaders[member] != member {
            leaders[member] = leaders[leaders[member]];
            member = leaders[member];
        }
        member
    };
    for piece in 0..pieces {
        for next in table.successors(piece) {
            let [a, b] = [piece, pieces + next].map(|it| find(&mut leaders, it));
            leaders[a.max(b)] = a.min(b);
        }
    }
    let mut lost = vec![0_i64; 2 * pieces];
    for (piece, &count) in counts.iter().enumerate() {
        let [end, start] = [piece, pieces + piece].map(|it| find(&mut leaders, it));
        if !table.pieces[piece].returns {
            lost[end] = lost[end].wrapping_add(count);
        }
        if piece != 0 {
            lost[start] = lost[start].wrapping_sub(count);
        }
    }
    let unbalanced = lost.into_iter().enumerate().filter(|&(_, lost)| lost != 0);
    Vec::from_iter(unbalanced.map(|(member, lost)| Break {
        piece: member % pieces,
        is_at_start: member >= pieces,
        lost,
    }))
}
