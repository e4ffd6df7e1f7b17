packages:
  - packages/*
updateNotifier: false
verifyDepsBeforeRun: false
