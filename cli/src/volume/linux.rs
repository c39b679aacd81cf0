//! Follows a folder to its mount, and the mount through sysfs down to dm-crypt.

use std::fs;
use std::path::{Path, PathBuf};

use super::Unfit;

pub fn admit(root: &Path, folder: &Path) -> Result<(), Unfit> {
    let table = fs::read(root.join("proc/self/mountinfo"))
        .map_err(|error| Unfit::Unconfirmed(format!("cannot read the mount table: {error}")))?;
    let table = String::from_utf8_lossy(&table);
    let mounts: Vec<_> = table.lines().filter_map(Mount::parse).collect();
    let mount =
        mount_of(&mounts, folder).ok_or_else(|| Unfit::Unconfirmed("the mount table does not list it".into()))?;

    // Comparing devices also catches bind mounts and btrfs subvolumes of the boot volume.
    let mut boot = ["/", "/boot"].iter().filter_map(|path| mount_of(&mounts, Path::new(path)));
    if boot.any(|boot| boot.device == mount.device) {
        return Err(Unfit::Boot);
    }
    if all_encrypted(&mount.block_devices(root), MAX_LAYERS) {
        return Ok(());
    }
    Err(Unfit::Unconfirmed(format!(
        "{} is {} on {}, which does not lie wholly on dm-crypt",
        mount.point.display(),
        mount.file_system,
        mount.source
    )))
}

/// How cryptsetup labels mappings that encrypt. It labels dm-verity and dm-integrity `CRYPT-` too.
const ENCRYPTING: &[&str] = &["CRYPT-LUKS", "CRYPT-PLAIN-", "CRYPT-TCRYPT-", "CRYPT-BITLK-"];
const MAX_LAYERS: u8 = 16;

/// One line of `mountinfo`.
struct Mount<'a> {
    id: &'a str,
    parent: &'a str,
    /// `major:minor`
    device: &'a str,
    point: PathBuf,
    file_system: &'a str,
    source: String,
}

impl<'a> Mount<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (left, right) = line.split_once(" - ")?;
        let (mut left, mut right) = (left.split(' '), right.split(' '));
        Some(Self {
            id: left.next()?,
            parent: left.next()?,
            device: left.next()?,
            point: unescape(left.nth(1)?).into(),
            file_system: right.next()?,
            source: unescape(right.next()?),
        })
    }

    /// The sysfs folders of the devices that hold this mount's data.
    fn block_devices(&self, root: &Path) -> Vec<PathBuf> {
        if self.file_system != "btrfs" {
            return vec![root.join("sys/dev/block").join(self.device)];
        }
        // btrfs reports a made-up device number, and names only one of the devices that it spans.
        let source = root.join(self.source.trim_start_matches('/'));
        let source = source.canonicalize().unwrap_or(source);
        entries(&root.join("sys/fs/btrfs"))
            .iter()
            .map(|file_system| entries(&file_system.join("devices")))
            .find(|devices| devices.iter().any(|d| d.file_name() == source.file_name()))
            .unwrap_or_default()
    }
}

fn unescape(field: &str) -> String {
    field.replace(r"\040", " ").replace(r"\011", "\t").replace(r"\012", "\n").replace(r"\134", r"\")
}

/// Descends the mount tree as the kernel does, so that a mount hidden under another never counts.
fn mount_of<'a>(mounts: &'a [Mount<'a>], folder: &Path) -> Option<&'a Mount<'a>> {
    let on_the_way: Vec<_> = mounts.iter().filter(|mount| folder.starts_with(&mount.point)).collect();
    let is_child = |child: &Mount, of: &Mount| child.parent == of.id && child.id != of.id;
    let top = on_the_way.iter().find(|mount| !on_the_way.iter().any(|other| is_child(mount, other)));
    std::iter::successors(top, |above| {
        on_the_way.iter().filter(|mount| is_child(mount, above)).min_by_key(|mount| mount.point.as_os_str().len())
    })
    .take(mounts.len())
    .last()
    .copied()
}

/// A volume that spans several devices is encrypted only if each of them is.
fn all_encrypted(devices: &[PathBuf], layers_left: u8) -> bool {
    let encrypted = |device: &PathBuf| {
        let label = fs::read_to_string(device.join("dm/uuid")).unwrap_or_default();
        let beneath =
            if device.join("partition").exists() { vec![device.join("..")] } else { entries(&device.join("slaves")) };
        ENCRYPTING.iter().any(|kind| label.starts_with(kind)) || all_encrypted(&beneath, layers_left - 1)
    };
    layers_left > 0 && !devices.is_empty() && devices.iter().all(encrypted)
}

/// Empty if any of the folder is unreadable, which leaves the volume unconfirmed.
fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).and_then(|list| list.map(|entry| Ok(entry?.path())).collect()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    /// Name, device number, device-mapper label, devices beneath.
    const DEVICES: &[(&str, &str, &str, &[&str])] = &[
        ("sda", "8:0", "", &[]),
        ("sdb", "8:16", "", &[]),
        ("dm-0", "253:0", "CRYPT-LUKS2-aa-root", &["sda"]),
        ("dm-1", "253:1", "CRYPT-LUKS2-bb-keys", &["sdb"]),
        ("dm-2", "253:2", "LVM-on-luks", &["dm-1"]),
        ("dm-3", "253:3", "LVM-half-on-luks", &["dm-1", "sda"]),
        ("dm-4", "253:4", "CRYPT-INTEGRITY-cc", &["sdb"]),
        ("dm-5", "253:5", "LVM-cycle", &["dm-5"]),
        ("md0", "9:0", "", &["dm-0", "dm-1"]),
        ("md0/md0p1", "259:0", "", &[]),
    ];

    fn admit_with(mounts: &str, folder: &str) -> Result<(), Unfit> {
        let root = tempfile::tempdir().unwrap();
        let made = |path: &str| {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            path
        };
        let device = |name: &str| root.path().join("sys/devices").join(name);
        for (name, number, label, beneath) in DEVICES {
            fs::write(made(&format!("sys/devices/{name}/dm/uuid")), label).unwrap();
            symlink(device(name), made(&format!("sys/dev/block/{number}"))).unwrap();
            for lower in *beneath {
                let link = made(&format!("sys/devices/{name}/slaves/{lower}"));
                symlink(device(lower), link).unwrap();
            }
        }
        fs::write(made("sys/devices/md0/md0p1/partition"), "1").unwrap();
        for (pool, name) in [("whole", "dm-1"), ("half", "dm-2"), ("half", "sda")] {
            let link = made(&format!("sys/fs/btrfs/{pool}/devices/{name}"));
            symlink(device(name), link).unwrap();
        }
        fs::write(made("dev/dm-1"), "").unwrap();
        symlink("../dm-1", made("dev/mapper/keys")).unwrap();
        let table = format!("{mounts}\n1 0 253:0 / / rw shared:1 - ext4 /dev/dm-0 rw\n");
        fs::write(made("proc/self/mountinfo"), table).unwrap();
        admit(root.path(), Path::new(folder))
    }

    fn admit_device(number: &str, file_system: &str) -> Result<(), Unfit> {
        let mount = format!(r"2 1 {number} / /mnt/my\040keys rw - {file_system} rw");
        admit_with(&mount, "/mnt/my keys/issuer")
    }

    #[test]
    fn admits_dm_crypt_directly_and_through_lvm_raid_and_btrfs() {
        for number in ["253:1", "253:2", "9:0", "259:0"] {
            assert_eq!(admit_device(number, "ext4 /dev/x"), Ok(()), "{number}");
        }
        assert_eq!(admit_device("0:40", "btrfs /dev/mapper/keys"), Ok(()));
    }

    #[test]
    fn refuses_a_volume_with_any_part_unencrypted_or_unknown() {
        for (number, file_system) in [
            ("8:16", "ext4 /dev/sdb"),
            ("253:3", "ext4 /dev/dm-3"),
            ("253:4", "ext4 /dev/dm-4"),
            ("253:5", "ext4 /dev/dm-5"),
            ("0:41", "btrfs /dev/dm-2"),
            ("0:42", "tmpfs /dev/mapper/keys"),
        ] {
            let refusal = admit_device(number, file_system).unwrap_err().to_string();
            assert!(refusal.contains("does not lie wholly on dm-crypt"), "{refusal}");
        }
    }

    #[test]
    fn refuses_an_encrypted_boot_volume_and_its_bind_mounts() {
        assert_eq!(admit_with("", "/srv/keys"), Err(Unfit::Boot));
        assert_eq!(admit_device("253:0", "ext4 /dev/dm-0"), Err(Unfit::Boot));
    }

    #[test]
    fn a_folder_beside_the_mount_point_is_not_on_it() {
        let mounts = "2 1 253:1 / /keys rw - ext4 /dev/dm-1 rw";
        assert_eq!(admit_with(mounts, "/keys2"), Err(Unfit::Boot));
    }

    #[test]
    fn ignores_an_encrypted_mount_hidden_under_another() {
        let keys = "2 1 253:1 / /mnt/keys rw - ext4 /dev/dm-1 rw";
        assert_eq!(admit_with(keys, "/mnt/keys"), Ok(()));
        for cover in ["3 2 8:16 / /mnt/keys", "3 1 8:16 / /mnt"] {
            let mounts = format!("{cover} rw - ext4 /dev/sdb rw\n{keys}");
            let refusal = admit_with(&mounts, "/mnt/keys").unwrap_err().to_string();
            assert!(refusal.contains("/dev/sdb"), "{refusal}");
        }
    }
}
