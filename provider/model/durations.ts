import { badValue, quote } from "./errors";

const DURATION = /^(?:(\d{1,9})d)?(?:(\d{1,9})h)?(?:(\d{1,9})m)?(?:(\d{1,9})s)?$/;

export function durationSeconds(text: string): number {
  const match = text === "" ? null : DURATION.exec(text);
  if (!match) {
    throw badValue(
      `${quote(text)} is not a duration.`,
      'Write whole numbers with the units d, h, m or s, such as "30m" or "1h30m".',
    );
  }
  const [, days = 0, hours = 0, minutes = 0, seconds = 0] = match;
  return ((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds);
}

export function durationMs(text: string): number {
  return durationSeconds(text) * 1000;
}

/** The one spelling of a duration. It uses no days, because Karpenter knows none. */
export function formatDuration(totalSeconds: number): string {
  const seconds = Math.round(totalSeconds);
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  const used = Object.entries(parts).filter(([, count]) => count > 0);
  return used.map(([unit, count]) => `${count}${unit}`).join("") || "0s";
}
