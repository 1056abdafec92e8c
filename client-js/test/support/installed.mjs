// The client as a consumer has it: packed, and installed outside the checkout.
import { pathToFileURL } from 'node:url';

export const CONSUMER = process.env.SKERRY_CONSUMER;
if (!CONSUMER) throw new Error('run this file with: npm test -- FILE');

export const { JobFailure, Skerry, SkerryError, SkerryLive, verifyJobSignature } = await import(
  pathToFileURL(`${CONSUMER}/client.js`)
);
