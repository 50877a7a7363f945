// What `ControlPlane` loads when it is first asked about something that runs.
export { saveInlineProfile } from "./resources/inline-profile";
export { openNotebook } from "./notebooks/address";
export { notebookStatus, startNotebook, stopNotebook } from "./notebooks";
export { cancelRun, describeRun, listRuns, runLogs, startRun, waitForRun } from "./runs";
export { connect } from "./sessions/address";
export { startSession } from "./sessions/start";
export { closeSession, listSessions, sessionLogs } from "./sessions";
export { usageOf } from "./usage";
