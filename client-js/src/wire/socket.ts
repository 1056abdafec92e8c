export interface Socket {
  send(text: string): void;
  close(): void;
}

export interface SocketEvents {
  open(): void;
  message(text: string): void;
  /** May be called more than once. */
  close(cause: unknown): void;
}

export type OpenSocket = (url: string, events: SocketEvents) => Socket;
