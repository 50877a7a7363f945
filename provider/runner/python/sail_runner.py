"""The entry point of everything that runs beside Sail. contract.ts says how it is called."""
