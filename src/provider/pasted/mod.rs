//! Reports as people paste them: web pages, mails and bot comments that quote parts of logs.

pub mod annotations;
pub mod autotester;
pub mod buildbot_mail;
pub mod jenkins_check;
pub mod premerge;

mod markup;
mod page;
mod stage_tree;
mod tables;
