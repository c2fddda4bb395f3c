//! Keeps tables in memory and on disk. A file holds the bits and then their checksum. Its name
//! records the format's version, the byte order and the groups.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use memmap2::MmapMut;

use crate::model::Tile;

const VERSION: u32 = 1;
const HUGE_PAGE: usize = 2 << 20;

/// The tables of all groups, one after another.
pub struct Bits {
    memory: MmapMut,
    bytes: usize,
}

impl Bits {
    pub fn zeroed(words: usize) -> Self {
        let bytes = words * size_of::<u64>();
        let memory = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE)).expect("out of memory");
        // A search jumps all over the tables. With small pages, each jump would miss the TLB as
        // well as the cache.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Self { memory, bytes }
    }

    pub fn words(&mut self) -> &mut [u64] {
        bytemuck::cast_slice_mut(&mut self.memory[..self.bytes])
    }

    #[inline(always)]
    pub fn get(&self, bit: usize) -> u64 {
        let byte = if cfg!(target_endian = "big") { (bit / 8) ^ 7 } else { bit / 8 };
        u64::from(self.memory[byte]) >> (bit % 8) & 1
    }

    fn checksum(&self) -> [u8; 4] {
        crc32fast::hash(&self.memory[..self.bytes]).to_le_bytes()
    }

    /// Returns `None` if the file is absent or damaged.
    pub fn read(path: &Path, words: usize) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let (mut bits, mut checksum) = (Self::zeroed(words), Vec::new());
        file.read_exact(&mut bits.memory[..bits.bytes]).ok()?;
        file.take(5).read_to_end(&mut checksum).ok()?;
        (checksum == bits.checksum()).then_some(bits)
    }

    /// Writes a temporary file and renames it, so that another process never reads half a file.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&self.memory[..self.bytes])?;
        file.write_all(&self.checksum())?;
        file.persist(path)?;
        Ok(())
    }
}

pub fn path(cache: &Path, partition: &[&[Tile]]) -> PathBuf {
    let name = |tiles: &&[Tile]| String::from_iter(tiles.iter().map(|tile| format!("{tile:x}")));
    let groups: Vec<String> = partition.iter().map(name).collect();
    let endian = if cfg!(target_endian = "big") { "be" } else { "le" };
    cache.join("game").join(format!("v{VERSION}-{endian}-{}.patterns", groups.join("-")))
}
