from legal_keras.cli import main

main()
