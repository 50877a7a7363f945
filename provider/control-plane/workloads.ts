// What `ControlPlane` loads when it is first asked about something that runs.
export { saveInlineProfile } from "./inline-profile";
export { openNotebook } from "./notebook-address";
export { notebookStatus, startNotebook, stopNotebook } from "./notebooks";
export { cancelRun, describeRun, listRuns, runLogs, startRun, waitForRun } from "./runs";
export { connect } from "./session-address";
export { startSession } from "./session-start";
export { closeSession, listSessions, sessionLogs } from "./sessions";
export { usageOf } from "./usage";
