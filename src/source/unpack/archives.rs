//! Walks zip and tar archives, and hands each member back to the unpacker.

use std::io::{self, Read};

use anyhow::Result;

use super::Unpacker;
use crate::buffer::Buffer;
use crate::text::encoding;

impl Unpacker<'_> {
    pub(super) fn read_zip(&mut self, name: &str, zip: &Buffer, depth: usize) -> Result<()> {
        self.is_in_archive = true;
        let Ok(mut archive) = zip::ZipArchive::new(io::BufReader::new(zip.reader())) else {
            return self.read_zip_without_directory(name, zip, depth);
        };
        self.allowance.spend_members(name, archive.len())?;

        // The library lists one member for each name.
        let counted = counted_members(zip).unwrap_or(0);
        let hidden = counted.saturating_sub(archive.len());
        if hidden > 0 {
            let message = format!(
                "members share a name, and only the last of each is read: {hidden} left out"
            );
            self.catalog.unreadable(name, message);
        }

        let size = archive.decompressed_size().unwrap_or(0);
        let size = u64::try_from(size).unwrap_or(u64::MAX);
        self.allowance.check_room_for(name, size)?;

        for index in 0..archive.len() {
            let member = match archive.by_index_raw(index) {
                Ok(file) => member_name(name, file.name_raw()),
                Err(_) => format!("{name}/member {}", index + 1),
            };
            match archive.by_index(index) {
                Ok(file) if file.is_dir() || member.contains("/__MACOSX/") => {}
                Ok(mut file) => self.read(&member, &mut file, depth + 1)?,
                Err(error) => {
                    let message = format!("damaged archive member ({error})");
                    self.catalog.unreadable(&member, message);
                }
            }
        }
        Ok(())
    }

    /// The directory is at the end, so a download that was cut short has only the members' own headers.
    fn read_zip_without_directory(&mut self, name: &str, zip: &Buffer, depth: usize) -> Result<()> {
        let message = "damaged or cut short: the archive's directory is missing";
        self.catalog.unreadable(name, message);
        let mut reader = zip.reader();
        while let Ok(Some(mut file)) = zip::read::read_zipfile_from_stream(&mut reader) {
            self.allowance.spend_members(name, 1)?;
            let member = member_name(name, file.name_raw());
            self.read(&member, &mut file, depth + 1)?;
        }
        Ok(())
    }

    pub(super) fn read_tar(&mut self, name: &str, tar: &mut dyn Read, depth: usize) -> Result<()> {
        self.is_in_archive = true;
        for entry in tar::Archive::new(tar).entries()? {
            self.allowance.spend_members(name, 1)?;
            match entry {
                Ok(mut entry) if entry.header().entry_type().is_file() => {
                    let member = member_name(name, &entry.path_bytes());
                    self.allowance.check_room_for(&member, entry.size())?;
                    self.read(&member, &mut entry, depth + 1)?;
                }
                Ok(_) => {}
                Err(error) => {
                    self.report_damage(name, &error, "showing the members before the damage");
                    break;
                }
            }
        }
        Ok(())
    }
}

/// How many members a zip's closing record counts.
fn counted_members(zip: &Buffer) -> Option<usize> {
    const SIGNATURE: &[u8] = b"PK\x05\x06";
    const COUNT_OFFSET: usize = 10;
    /// Its fields, and the longest comment.
    const LONGEST_RECORD: usize = 22 + u16::MAX as usize;

    let tail_start = zip.len().saturating_sub(LONGEST_RECORD as u64);
    let tail = zip.read(tail_start, LONGEST_RECORD);
    let record_start = memchr::memmem::rfind(&tail, SIGNATURE)?;
    let count_bytes = tail.get(record_start + COUNT_OFFSET..)?.first_chunk()?;
    let count = u16::from_le_bytes(*count_bytes);
    // The largest number says that the count is in a zip64 record.
    if count == u16::MAX {
        return None;
    }
    Some(count.into())
}

fn member_name(archive: &str, raw: &[u8]) -> String {
    let path = encoding::decode(raw).replace('\\', "/");
    let relative = path.trim_start_matches("./").trim_start_matches('/');
    format!("{archive}/{relative}")
}
