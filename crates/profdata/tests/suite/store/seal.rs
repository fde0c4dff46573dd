//! Puts the checks of a store's files right, so that a change to one reaches the code behind them.
//! The fuzz target shares this with the tests.

use std::fs;
use std::mem::offset_of;
use std::path::{Path, PathBuf};

use instrlower_format::store::run::{Block, Header, Kind};
use instrlower_format::store::{Checked, Checksum};

/// Ends the walk of a list that has a cycle.
const MOST_BLOCKS: usize = 1000;

pub fn build(file: &mut [u8]) {
    if let Some((contents, checksum)) = file.split_last_chunk_mut() {
        *checksum = Checksum::of([contents]).to_le_bytes();
    }
}

/// Goes as far as the file allows.
pub fn run(file: &mut [u8]) -> Option<()> {
    let recheck = |word: &mut u64| {
        let value = *word >> 16;
        *word = Checked::encode(value);
        value as usize
    };
    let mut header = Header::from_bytes(file.first_chunk()?);
    let path = file[Header::SIZE..].get(..header.path_size as usize)?;
    header.checksum = header.expected_checksum(path);
    recheck(&mut header.file_size);
    let mut offset = recheck(&mut header.last_block);
    *file.first_chunk_mut()? = header.to_bytes();
    for _ in 0..MOST_BLOCKS {
        if offset == 0 {
            break;
        }
        let rest = file.get_mut(offset..)?;
        let mut block = Block::from_bytes(rest.first_chunk()?);
        let contents = match Kind::from_word(block.kind) {
            Some(Kind::Window) => &[],
            _ => {
                (rest.get(block.contents_offset as usize..)?).get(..block.contents_size as usize)?
            }
        };
        block.checksum = block.expected_checksum(contents);
        recheck(&mut block.state);
        offset = recheck(&mut block.previous);
        *rest.first_chunk_mut()? = block.to_bytes();
    }
    Some(())
}

/// Writes a run file, and a build file under the name that it asks for. Gives the former's path.
pub fn write_pair(directory: &Path, build: &[u8], run: &[u8]) -> PathBuf {
    let hash = (run.get(offset_of!(Header, build)..)).and_then(<[u8]>::first_chunk);
    let hash = hash.map_or(0, |&word| u64::from_le_bytes(word));
    let path = directory.join(format!("{hash:016x}-{:016x}.run", 0));
    fs::create_dir_all(directory).unwrap();
    fs::write(directory.join(format!("{hash:016x}.build")), build).unwrap();
    fs::write(&path, run).unwrap();
    path
}
