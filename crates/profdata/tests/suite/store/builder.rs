//! Writes a store's files for functions given as plain data.
//!
//! What a thread has counted is a copy of the program's functions, with counters as a raw file has them.

use instrlower_format::share::{ArrayIndex, Credit, GroupIndex, Operation, Table};
use instrlower_format::store::packed::{self, Packer};
use instrlower_format::store::run::{self, Block, EXITED, Kind, ProcessDetail};
use instrlower_format::store::values::Item;
use instrlower_format::store::{Checked, VERSION, build};
use instrlower_format::version_word::counter_size;
use instrlower_profdata::{NameHash, Profile, ReadError, Reader};

use super::seal;
use crate::model::{Func, SINGLE_BYTE, VTABLE};
use crate::raw_builder::{RAW, Raw};
use crate::support::Scratch;

pub const HASH: u64 = 0xb01d;
pub const BUILD: &str = "store/000000000000b01d.build";
pub const RUN: &str = "store/000000000000b01d-0000000000000000.run";
pub const PATH: &str = "/opt/program";
/// 2026-01-02T03:04:05Z
pub const START_TIME: u64 = 1_767_323_045_000_000_006;
/// A process's ID is this plus its number.
pub const FIRST_ID: u64 = 100;

/// Where the image has each section.
const TABLES_AT: u64 = 0x1000;
const COUNTERS_AT: u64 = 0x100_0000;
const GROUPS_AT: u64 = 0x200_0000;
const VTABLE_AT: u64 = 0x300_0000;

/// A program, in which nothing has run.
///
/// Unless its counters are bytes, each function has a table and a group counter for each counter.
/// Group counter `n` is the sum of counters 0 to `n`.
#[derive(Clone)]
pub struct Image {
    pub flags: u64,
    pub functions: Vec<Func>,
    /// Where a window has the counters. The group counters and the bitmap follow, each after a gap.
    pub counters_offset: usize,
}

impl Image {
    pub fn new(flags: u64, functions: &[Func]) -> Self {
        Self {
            flags,
            functions: functions.into(),
            counters_offset: 24,
        }
    }

    /// Functions `f0`, `f1` and so on, with these numbers of counters.
    pub fn of_sizes(flags: u64, sizes: &[usize]) -> Self {
        let blank = if flags & SINGLE_BYTE != 0 { 0xff } else { 0 };
        let function = |(index, &size)| Func::new(&format!("f{index}"), 1, &vec![blank; size]);
        Self::new(
            flags,
            &Vec::from_iter(sizes.iter().enumerate().map(function)),
        )
    }

    /// A thread with these counters, function after function.
    pub fn thread(&self, counters: &[u64]) -> Vec<Func> {
        let mut thread = self.functions.clone();
        let slots = thread
            .iter_mut()
            .flat_map(|function| &mut function.counters);
        slots.zip(counters).for_each(|(slot, &count)| *slot = count);
        thread
    }

    /// The raw file of a run that counted this in all.
    pub fn raw(&self, total: &[Func]) -> Vec<u8> {
        let flags = self.flags;
        Raw { flags, ..RAW }.build(total)
    }

    pub fn build_file(&self) -> Vec<u8> {
        let (mut tables, mut first) = (Vec::new(), 0);
        for function in self.functions.iter().filter(|_| self.groups_size() > 0) {
            let mut program = vec![Operation::StopIfZero(function.counters.len())];
            for index in 0..function.counters.len() {
                program.extend([Operation::Push, Operation::Add(GroupIndex(index))]);
                program.extend(
                    index
                        .checked_sub(1)
                        .map(GroupIndex)
                        .map(Operation::Subtract),
                );
                program.extend([credit(index), Operation::Merge]);
            }
            push_table(&mut tables, first, &program);
            first += function.counters.len();
        }
        self.build_file_with(&tables)
    }

    pub fn build_file_with(&self, tables: &[u8]) -> Vec<u8> {
        let blank = Raw {
            flags: self.flags,
            from_pool: true,
            ..RAW
        };
        let profile = blank.build(&self.functions);
        let has_vtable = (self.functions.iter()).any(|function| !function.sites[2].is_empty());
        let vtable_names = match has_vtable {
            true => [&[VTABLE.len() as u8, 0], VTABLE].concat(),
            false => Vec::new(),
        };
        let header = build::Header {
            magic: build::MAGIC,
            version: VERSION,
            hash: HASH,
            profile_size: profile.len() as u64,
            tables_size: tables.len() as u64,
            vtable_names_size: vtable_names.len() as u64,
            groups_size: self.groups_size() as u64,
            tables_from_counters: TABLES_AT.wrapping_sub(COUNTERS_AT),
            tables_from_groups: TABLES_AT.wrapping_sub(GROUPS_AT),
        };
        let mut file = Vec::new();
        for part in [
            &header.to_bytes()[..],
            &profile,
            tables,
            &vtable_names,
            &[0],
        ] {
            push_padded(&mut file, part);
        }
        seal::build(&mut file);
        file
    }

    fn counters_size(&self) -> usize {
        let counters = self
            .functions
            .iter()
            .map(|function| function.counters.len());
        counters.sum::<usize>() * counter_size(self.flags)
    }

    fn groups_size(&self) -> usize {
        match self.flags & SINGLE_BYTE {
            0 => self.counters_size(),
            _ => 0,
        }
    }

    /// The offsets of a window's group counters, of its bitmap and of its end.
    pub fn layout(&self) -> [usize; 3] {
        let after = |start: usize, size: usize| (start + size).next_multiple_of(8) + 8;
        let groups = after(self.counters_offset, self.counters_size());
        let bitmap = after(groups, self.groups_size());
        let bitmaps = self.functions.iter().map(|function| function.bitmap.len());
        [groups, bitmap, after(bitmap, bitmaps.sum())]
    }

    /// The window of a thread that counted in its source counters.
    pub fn window(&self, thread: &[Func]) -> Vec<u8> {
        self.window_sharing(thread, || false)
    }

    /// The same, but in group counters for each function for which `shares` says so.
    pub fn window_sharing(&self, thread: &[Func], mut shares: impl FnMut() -> bool) -> Vec<u8> {
        let [groups, mut bitmap, end] = self.layout();
        let (mut window, mut offset) = (vec![0; end], 0);
        let size = counter_size(self.flags);
        for function in thread {
            let (is_shared, mut sum) = (self.groups_size() > 0 && shares(), 0);
            for &count in &function.counters {
                sum = count.wrapping_add(sum);
                let (section, value) = match is_shared {
                    true => (groups, sum),
                    false => (self.counters_offset, count),
                };
                window[section + offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
                offset += size;
            }
            window[bitmap..][..function.bitmap.len()].copy_from_slice(&function.bitmap);
            bitmap += function.bitmap.len();
        }
        window
    }

    /// The window of a thread with these group counters.
    pub fn window_of_groups(&self, groups: &[u64]) -> Vec<u8> {
        let mut window = self.window(&self.functions);
        let words = window[self.layout()[0]..].as_chunks_mut().0.iter_mut();
        (words.zip(groups)).for_each(|(word, group)| *word = group.to_le_bytes());
        window
    }

    pub fn pack(&self, window: &[u8]) -> Vec<u8> {
        let start = self.counters_offset as u64;
        let counters = start..start + self.counters_size() as u64;
        let inverted = packed::inverted_words(self.flags, counters);
        let (mut packer, mut bytes) = (Packer::default(), Vec::new());
        for (index, &word) in (0..).zip(window.as_chunks().0) {
            let blank = if inverted.contains(&index) { !0 } else { 0 };
            packer.push(index, u64::from_le_bytes(word) ^ blank, &mut bytes);
        }
        bytes
    }

    /// The value profiles of a process, in which call targets and vtables are given by name hash.
    pub fn values(&self, process: &[Func]) -> Vec<u8> {
        let address = |record: usize| 0x40_0000 + 16 * record as u64;
        let callee = |name| {
            let mut names = process.iter().map(|callee| NameHash::of(&callee.name).0);
            names.position(|known| known == name).map_or(name, address)
        };
        let mut bytes = Vec::new();
        for (record, function) in (0..).zip(process) {
            let by_kind = function.sites.iter().enumerate();
            let sites =
                by_kind.flat_map(|(kind, sites)| sites.iter().map(move |site| (kind, site)));
            for (site, (kind, values)) in (0..).zip(sites) {
                for &(value, count) in values {
                    let value = [callee(value), value, VTABLE_AT + 16][kind];
                    Item::Seen {
                        record,
                        site,
                        value,
                        count,
                    }
                    .encode(&mut bytes);
                }
            }
            let address = address(record as usize);
            Item::Function { record, address }.encode(&mut bytes);
        }
        let (name_hash, address, size) = (NameHash::of(VTABLE).0, VTABLE_AT, 64);
        Item::VTable {
            name_hash,
            address,
            size,
        }
        .encode(&mut bytes);
        bytes
    }

    /// A run that has no process yet.
    pub fn run(&self) -> RunFile {
        self.run_at(PATH.as_bytes())
    }

    pub fn run_at(&self, path: &[u8]) -> RunFile {
        let [groups_offset, bitmap_offset, window_size] = self.layout().map(|offset| offset as u64);
        let mut bytes = vec![0; run::Header::SIZE];
        push_padded(&mut bytes, path);
        let header = run::Header {
            magic: run::MAGIC,
            version: VERSION,
            build: HASH,
            start_time: START_TIME,
            window_size,
            counters_offset: self.counters_offset as u64,
            groups_offset,
            bitmap_offset,
            path_size: path.len() as u64,
            last_block: Checked::encode(0),
            ..run::Header::default()
        };
        RunFile { header, bytes }
    }

    /// A run of one thread with these counters, which has ended normally.
    pub fn ended_run(&self, counters: &[u64]) -> RunFile {
        let packed = self.pack(&self.window(&self.thread(counters)));
        self.run().process(0, EXITED, &[]).packed(0, &packed)
    }

    /// A directory whose `store` has this build and this run.
    pub fn store(&self, run: &RunFile) -> Scratch {
        let scratch = Scratch::new();
        scratch.write(BUILD, self.build_file());
        scratch.write(RUN, run.file());
        scratch
    }

    #[track_caller]
    pub fn read(&self, run: &RunFile) -> Profile {
        read_run(&self.store(run)).unwrap()
    }
}

/// Credits a counter of a table's one array.
pub fn credit(index: usize) -> Operation {
    let (array, times) = (ArrayIndex(0), 1);
    Operation::Credit(Credit {
        array,
        index,
        times,
    })
}

/// Appends a table whose group counters and counter array both start at index `first`.
pub fn push_table(tables: &mut Vec<u8>, first: usize, operations: &[Operation]) {
    let mut program = Vec::new();
    (operations.iter()).for_each(|operation| operation.encode(&mut program));
    let start = TABLES_AT + tables.len() as u64;
    Table::encode_lengths(1, &program, tables);
    for section in [GROUPS_AT, COUNTERS_AT] {
        tables.extend(((section + 8 * first as u64 - start) as i32).to_le_bytes());
    }
    tables.extend(program);
}

fn push_padded(file: &mut Vec<u8>, bytes: &[u8]) {
    file.extend(bytes);
    file.resize(file.len().next_multiple_of(8), 0);
}

/// Each method links one more block.
#[derive(Clone)]
pub struct RunFile {
    pub header: run::Header,
    pub bytes: Vec<u8>,
}

impl RunFile {
    pub fn process(self, number: u64, state: u64, inherited: &[u8]) -> Self {
        self.child_of(0, number, state, inherited)
    }

    pub fn child_of(self, parent: u64, number: u64, state: u64, inherited: &[u8]) -> Self {
        let id = (FIRST_ID + number) as u32;
        let detail = ProcessDetail { id, parent }.to_word();
        self.block(Kind::Process, number, detail, inherited)
            .with_last(|block| block.state = Checked::encode(state))
    }

    pub fn window(self, process: u64, window: &[u8]) -> Self {
        self.block(Kind::Window, process, 0, window)
    }

    pub fn packed(self, process: u64, packed: &[u8]) -> Self {
        self.block(Kind::Packed, process, 0, packed)
    }

    pub fn values(self, process: u64, resets: u64, values: &[u8]) -> Self {
        self.block(Kind::Values, process, resets, values)
    }

    fn block(mut self, kind: Kind, process: u64, detail: u64, contents: &[u8]) -> Self {
        let mut block = Block {
            kind: kind as u64,
            process,
            detail,
            contents_offset: Block::SIZE as u64,
            contents_size: contents.len() as u64,
            checksum: 0,
            previous: self.header.last_block,
            state: Checked::encode(0),
        };
        block.checksum = block.expected_checksum(if kind == Kind::Window { &[] } else { contents });
        self.header.last_block = Checked::encode(self.bytes.len() as u64);
        self.bytes.extend(block.to_bytes());
        push_padded(&mut self.bytes, contents);
        self
    }

    pub fn last_offset(&self) -> u64 {
        Checked::decode(self.header.last_block).unwrap()
    }

    /// Changes the last block's fields, and leaves its checksum.
    pub fn with_last(mut self, change: impl FnOnce(&mut Block)) -> Self {
        let offset = self.last_offset() as usize;
        let bytes = self.bytes[offset..].first_chunk_mut().unwrap();
        let mut block = Block::from_bytes(bytes);
        change(&mut block);
        *bytes = block.to_bytes();
        self
    }

    pub fn file(&self) -> Vec<u8> {
        let (mut header, mut file) = (self.header, self.bytes.clone());
        header.file_size = Checked::encode(file.len() as u64);
        let path = &file[run::Header::SIZE..][..header.path_size as usize];
        header.checksum = header.expected_checksum(path);
        file[..run::Header::SIZE].copy_from_slice(&header.to_bytes());
        file
    }
}

pub fn read_run(scratch: &Scratch) -> Result<Profile, ReadError> {
    let profiles = Reader::default().read_path(scratch.path(RUN))?;
    let [profile] = profiles.try_into().expect("one profile");
    Ok(profile)
}

/// Function after function.
pub fn counters(profile: &Profile) -> Vec<u64> {
    let functions = profile.functions();
    functions.flat_map(|it| it.counters()).copied().collect()
}
