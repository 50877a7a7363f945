// All that the proxy knows of sessions and runtimes. `../sessions` implements it.
import type { IncomingHttpHeaders } from "node:http2";
import type { EngineSession } from "../engine/session";
import type { Reply } from "../protocol/grpc";
import type { RequestHead } from "../protocol/request";
import type { Queries } from "../queries/queries";
import type { NotebookProxy } from "./notebook-proxy";

/** A token that has the right form, and has not been checked yet. */
export interface Credentials {
  /** In a runner's token, this is the key of its runtime. */
  readonly profileKey: string;
  readonly tokenHash: string;
}

/** A client's Spark Connect call. */
export interface Call {
  readonly credentials: Credentials;
  readonly sessionId: string;
  readonly head: RequestHead;
  readonly reply: Reply;
}

/** Says where a call goes. A method that takes credentials throws unless they allow what it does. */
export interface Routes {
  /** Throws if the headers have no token of the right form. */
  credentialsIn(headers: IncomingHttpHeaders): Credentials;
  /** The route of the call's session, if that is open. */
  find(call: Call): Promise<Route | undefined>;
  /** Opens the session if it is new, which may start a runtime. If it has ended, this throws the reason. */
  findOrOpen(call: Call): Promise<Route>;
  /** Closes the sessions of the command of `sailctl connect` that the headers name. */
  closeCommand(credentials: Credentials, headers: IncomingHttpHeaders): Promise<void>;
  /** The proxy of a runtime's notebook, while that serves. */
  notebook(runtimeKey: string): NotebookProxy | undefined;
}

/** The way to one open session. */
export interface Route {
  readonly engine: EngineSession;
  readonly queries: Queries;
  /** Whether Sail has yet to listen. */
  readonly isStarting: boolean;
  /** Counts a call as activity until it ends, and fails it if the session ends first. */
  track(call: Call): Promise<void>;
  /** Gives the session its profile's `sparkConf`, once. */
  configure(head: RequestHead): Promise<void>;
  /** Returns when the session has its workers, or they are no longer worth waiting for. */
  awaitWorkers(): Promise<void>;
  /** The settings that the check for unsafe writes goes by. */
  writeSettings(): Promise<{ readonly allowUnsafeWrites?: boolean; readonly sailVersion: string }>;
  /** Ends the session, as its client has asked. */
  release(): Promise<void>;
}
