/** Queues of jobs: their states, leases, order and retention. */
package dev.skerry.features.jobs;
