/** Cron schedules, which enqueue a job at each occurrence. */
package dev.skerry.features.schedules;
