from flakewarden.bot.cli.main import main

main()
