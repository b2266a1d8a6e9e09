//! A team's secrets and profiles. Each is sealed, beside a summary that tells nothing of its content.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::browser::context::Context;
use crate::browser::records::{Records, put};
use crate::browser::sealed::Sealed;
use crate::browser::{Parcel, Reply};
use crate::egress::HostList;
use crate::operation::bounds::MAX_PROFILE_BYTES;
use crate::operation::{Failure, Name, Slug};
use crate::port::{Millis, Write};
use crate::vault::{Changes, Logins, Secret};

const SECRETS: Drawer = Drawer("secret");
const PROFILES: Drawer = Drawer("profile");
const MAX_NAMES: usize = 1_000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum VaultRequest {
    Secrets,
    PutSecret {
        name: Slug,
        secret: Secret,
    },
    DeleteSecret {
        name: Slug,
    },
    /// Only a lease asks this.
    Secret {
        name: Slug,
    },
    Profiles,
    ImportProfile {
        name: Slug,
        logins: Logins,
    },
    DeleteProfile {
        name: Slug,
    },
    /// Makes the profile if need be. Only a lease asks this.
    Profile {
        name: Slug,
    },
    SaveProfile {
        name: Slug,
        edition: Name,
        changes: Changes,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SecretSummary {
    pub name: Slug,
    /// Whether it is the seed of one-time codes.
    pub otp: bool,
    pub hosts: HostList,
    pub updated_at: Millis,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProfileSummary {
    pub name: Slug,
    pub cookies: usize,
    pub origins: usize,
    pub updated_at: Millis,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Profile {
    /// New each time the profile is made, so that a lease cannot bring back one that an admin has deleted.
    pub edition: Name,
    pub logins: Logins,
}

#[derive(Clone, Copy)]
struct Drawer(&'static str);

struct Vault<'a>(Sealed<'a>);

pub fn serve(context: &Context, records: &Records, team_id: &Name, request: VaultRequest) -> Reply {
    let vault = Vault(Sealed { context, records, team_id });
    Ok(match request {
        VaultRequest::Secrets => Parcel::of(&vault.list::<SecretSummary>(SECRETS)),
        VaultRequest::PutSecret { name, secret } => {
            let summary =
                SecretSummary { name, otp: secret.is_otp(), hosts: secret.hosts.clone(), updated_at: context.now() };
            vault.put(SECRETS, &summary.name, &secret, &summary)?;
            Parcel::of(&summary)
        }
        VaultRequest::DeleteSecret { name } => Parcel::of(&vault.delete(SECRETS, &name)),
        VaultRequest::Secret { name } => Parcel::of(&vault.0.get::<Secret>(&SECRETS.key(&name))?),
        VaultRequest::Profiles => Parcel::of(&vault.list::<ProfileSummary>(PROFILES)),
        VaultRequest::ImportProfile { name, logins } => {
            let mut profile = vault.profile(&name)?;
            profile.logins.apply(&Changes { set: logins, ..Changes::default() }, context.now());
            if profile.logins.shrink_to(MAX_PROFILE_BYTES) {
                return Err(Failure::too_large(format!("The profile would be larger than {MAX_PROFILE_BYTES} bytes.")));
            }
            Parcel::of(&vault.put_profile(name, &profile)?)
        }
        VaultRequest::DeleteProfile { name } => Parcel::of(&vault.delete(PROFILES, &name)),
        VaultRequest::Profile { name } => Parcel::of(&vault.profile(&name)?),
        VaultRequest::SaveProfile { name, edition, changes } => {
            let profile = vault.0.get::<Profile>(&PROFILES.key(&name))?;
            if let Some(mut profile) = profile.filter(|profile| profile.edition == edition) {
                profile.logins.apply(&changes, context.now());
                if profile.logins.shrink_to(MAX_PROFILE_BYTES) {
                    (context.host.log)(json!({ "event": "profile_trimmed", "teamId": team_id }));
                }
                vault.put_profile(name, &profile)?;
            }
            Parcel::of(&())
        }
    })
}

impl Drawer {
    fn key(self, name: &str) -> String {
        format!("{}/{name}", self.0)
    }
}

impl Vault<'_> {
    fn list<T: DeserializeOwned>(&self, drawer: Drawer) -> Vec<T> {
        self.0.records.scan_prefix(&drawer.key(""), MAX_NAMES).into_iter().rev().collect()
    }

    fn put(
        &self,
        drawer: Drawer,
        name: &Slug,
        content: &impl Serialize,
        summary: &impl Serialize,
    ) -> Result<(), Failure> {
        let key = drawer.key(name);
        if self.0.records.bytes(&key).is_none() && self.list::<serde::de::IgnoredAny>(drawer).len() == MAX_NAMES {
            return Err(Failure::too_large(format!("A team may have {MAX_NAMES} {}s. Delete one first.", drawer.0)));
        }
        let mut writes = self.0.put(&key, content)?;
        writes.push(put(key, summary));
        self.0.records.write(writes);
        Ok(())
    }

    fn delete(&self, drawer: Drawer, name: &Slug) {
        let key = drawer.key(name);
        self.0.records.write(self.0.delete(&key).into_iter().chain([Write::Delete(key)]).collect());
    }

    fn profile(&self, name: &Slug) -> Result<Profile, Failure> {
        if let Some(profile) = self.0.get(&PROFILES.key(name))? {
            return Ok(profile);
        }
        let profile = Profile { edition: self.0.context.new_id(), logins: Logins::default() };
        self.put_profile(name.clone(), &profile).and(Ok(profile))
    }

    fn put_profile(&self, name: Slug, profile: &Profile) -> Result<ProfileSummary, Failure> {
        let Logins { cookies, origins } = &profile.logins;
        let summary =
            ProfileSummary { name, cookies: cookies.len(), origins: origins.len(), updated_at: self.0.context.now() };
        self.put(PROFILES, &summary.name, profile, &summary).and(Ok(summary))
    }
}
